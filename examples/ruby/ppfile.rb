# frozen_string_literal: true

require 'fiddle/import'

# ppfile for Ruby, through Fiddle.
#
#   PPFile.read('data/story.txt')
#   PPFile.with_real_path('data/hero.png') { |path| Gosu::Image.new(path) }
module PPFile
  # The C interface.
  module C
    extend Fiddle::Importer
    case RUBY_PLATFORM
    when /darwin/ then dlload 'libppfile.0.dylib'
    when /mingw/ then dlload 'ppfile.dll'
    else dlload 'libppfile.so.0'
    end
    extern 'void *ppf_load(char *)'
    extern 'void ppf_unload(void *)'
    extern 'void *ppf_real_path(char *)'
    extern 'int ppf_release_path(void *)'
    extern 'int ppf_mount(char *, char *)'
    extern 'char *ppf_last_error()'
  end

  class << self
    # All of a file, as a binary string.
    def read(path)
      data = checked(C.ppf_load(c_string(path)))
      address, size = data[0, 2 * Fiddle::SIZEOF_VOIDP].unpack('J2')
      Fiddle::Pointer.new(address)[0, size]
    ensure
      C.ppf_unload(data) if data
    end

    # Yields a real path, for a library that takes only file names.
    def with_real_path(path)
      real = checked(C.ppf_real_path(c_string(path)))
      yield real.to_s
    ensure
      C.ppf_release_path(real) if real
    end

    # Makes an archive, a directory or a script's assets appear at +directory+.
    def mount(archive, directory)
      fail_with_cause unless C.ppf_mount(c_string(archive), c_string(directory)).zero?
    end

    private

    def c_string(path) = "#{File.path(path)}\0"

    def checked(pointer) = pointer.null? ? fail_with_cause : pointer

    def fail_with_cause
      errno = Fiddle.last_error
      raise SystemCallError.new(C.ppf_last_error.to_s, errno)
    end
  end
end
