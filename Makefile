# make            the libraries and ppak, in target/release
# make demo       packs the example game and runs it
# make test       the tests that need only Rust and a C toolchain
# make install    honours PREFIX, DESTDIR and LIBDIR; make dist builds a tarball of the same
# make platforms  builds for the other platforms, and runs what can be run
# make bench      compares with other libraries
# make header     regenerates include/ppfile.h
#
# FEATURES chooses what the libraries hold (see docs/building.md), and TARGET cross-compiles them.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
FEATURES ?= full
CARGO ?= cargo

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
OUT := target/$(if $(TARGET),$(TARGET)/)release
DIST := ppfile-$(VERSION)-$(or $(TARGET),$(shell uname -m)-$(shell uname -s | tr A-Z a-z))
export CARGO FEATURES TARGET OUT VERSION

.PHONY: all tool libraries demo test header install dist platforms bench clean
.NOTPARALLEL:

all: tool libraries

tool:
	scripts/build tool

libraries:
	scripts/build libraries

demo: all
	examples/demo/run

test: all
	$(CARGO) run --locked -q --example header | diff - include/ppfile.h || { echo "stale header: run make header"; exit 1; }
	$(CARGO) test --locked
	c-tests/run

header:
	mkdir -p target
	$(CARGO) run --locked -q --example header >target/ppfile.h
	cp target/ppfile.h include/ppfile.h

install: all
	scripts/install "$(DESTDIR)" "$(PREFIX)" "$(LIBDIR)"

dist: all
	rm -rf target/dist/$(DIST)
	scripts/install "" "$(CURDIR)/target/dist/$(DIST)" "$(CURDIR)/target/dist/$(DIST)/lib" relocatable
	tar -C target/dist -czf target/dist/$(DIST).tar.gz $(DIST)
	@echo target/dist/$(DIST).tar.gz

platforms: all
	.ci/platforms

bench: all
	-benches/yardstick.py
	benches/wide.py
	$(CARGO) bench --locked --profile library --bench acquire

clean:
	$(CARGO) clean
