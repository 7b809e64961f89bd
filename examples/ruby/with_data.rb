#!/usr/bin/env ruby
# frozen_string_literal: true

# A game that travels as one script. Fill its data section with:  ppak embed with_data.rb DIR
# Each helper yields the path of a real file that holds an asset, and removes that file afterwards.
require 'tempfile'
require 'yaml'

# Needs nothing but Ruby.
module Plain
  ASSETS = YAML.safe_load(DATA.read, aliases: true) || {}

  def self.with_data(name)
    Tempfile.create(['asset', File.extname(name)], binmode: true) do |file|
      file.write(ASSETS.fetch(name).unpack1('m'))
      file.close
      yield file.path
    end
  end
end

# Lets a loose file in assets/ override the embedded one.
module WithLibrary
  ASSETS = File.join(__dir__, 'assets')

  def self.with_data(name, &block)
    # This is true the first time only.
    PPFile.mount(__FILE__, ASSETS) if require_relative 'ppfile'
    PPFile.with_real_path(File.join(ASSETS, name), &block)
  end
end

helper = ARGV.include?('--library') ? WithLibrary : Plain
helper.with_data('hello.txt') { |path| puts "#{File.extname(path)}: #{File.read(path)}" }
__END__
---
"hello.txt": |
  SGVsbG8gZnJvbSB0aGUgZGF0YSBzZWN0aW9uLgo=
