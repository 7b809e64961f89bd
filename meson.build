# For projects that have ppfile as a Meson subproject. It provides the dependencies 'ppfile' and 'ppfile-stdio', both
# linked statically. Cargo does the building, in the build tree. docs/build-systems.md has examples.
project('ppfile', 'c', version: '0.1.0', license: 'MIT', meson_version: '>=0.57')

rust_target = get_option('cargo_target')
if meson.is_cross_build() and rust_target == ''
  error('To cross-compile ppfile, set ppfile:cargo_target to a Rust target such as x86_64-pc-windows-gnu.')
endif

settings = environment({
  'CARGO': find_program('cargo', native: true).full_path(),
  'CARGO_TARGET_DIR': meson.current_build_dir() / get_option('cargo_dir'),
  'OUT': meson.current_build_dir(),
  'FEATURES': get_option('features'),
  'PROFILE': get_option('profile'),
  'TARGET': rust_target,
})
if rust_target != ''
  compiler = meson.get_compiler('c').cmd_array()[-1]
  settings.set('CC', compiler)
  settings.set('HOST_CC', 'cc')
  settings.set('CARGO_TARGET_@0@_LINKER'.format(rust_target.underscorify().to_upper()), compiler)
  settings.set('CROSS', get_option('tool_prefix'))
endif

archive = custom_target('ppfile',
  output: 'libppfile.a',
  command: [find_program('scripts/build'), 'libraries'],
  env: settings,
  build_always_stale: true,
  console: true)
private_libs = run_command('scripts/platform-value', 'private_libs', env: settings, check: true).stdout().split()

ppfile_dep = declare_dependency(include_directories: 'include', link_with: archive, link_args: private_libs)
ppfile_stdio_dep = declare_dependency(dependencies: ppfile_dep, compile_args: '-includeppfile_stdio.h')
meson.override_dependency('ppfile', ppfile_dep)
meson.override_dependency('ppfile-stdio', ppfile_stdio_dep)
