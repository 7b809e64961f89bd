# make            the libraries and ppak, in target/release
# make demo       packs the example game and runs it
# make test       the tests that need only Rust and a C toolchain
# make install    honours PREFIX, DESTDIR and LIBDIR
# make dist       a tarball of what `make install` installs
# make platforms  builds for the other platforms, and runs what can be run
# make bench      compares with other libraries
# make header     regenerates include/ppfile.h
#
# FEATURES chooses what the libraries hold, PROFILE=quick optimises less, and TARGET cross-compiles.
# See docs/building.md.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
FEATURES ?= full
PROFILE ?= release
CARGO ?= cargo

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
OUT := target/$(if $(TARGET),$(TARGET)/)release
DIST := ppfile-$(VERSION)-$(or $(TARGET),$(shell uname -m)-$(shell uname -s | tr A-Z a-z))
export CARGO FEATURES PROFILE TARGET OUT VERSION

# Every other script in benches/ that can be run is the benchmark of one feature.
FEATURE_BENCHMARKS := $(filter-out %/yardstick.py %/chart.py,$(shell grep -l 'env python3' benches/*.py))

.PHONY: all tool libraries demo test header install dist platforms bench clean

all: tool libraries

# The + lets Cargo share make's jobs under `make -j`.
tool libraries:
	+scripts/build $@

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

# A row that is short of its goal does not stop the other benchmarks, but fails the whole.
bench: all
	@status=0; \
	for script in benches/yardstick.py $(FEATURE_BENCHMARKS); do echo "== $$script"; python3 $$script || status=1; done; \
	$(CARGO) bench --locked --profile tool --bench acquire || status=1; \
	exit $$status

clean:
	$(CARGO) clean
