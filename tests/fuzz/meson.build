# Every NAME_fuzz.c is a libFuzzer target. `scripts/test fuzz` configures a build for them.
fuzzers = []
foreach source : run_command('ls', meson.current_source_dir(), check: true).stdout().split()
  if source.endswith('_fuzz.c')
    fuzzers += executable(
      source.split('.')[0],
      source,
      source == 'analysis_fuzz.c' ? decoder_sources : [],
      dependencies: [cli_dependency, source == 'analysis_fuzz.c' ? capstone : []],
      link_args: '-fsanitize=fuzzer',
      build_by_default: false,
    )
  endif
endforeach
if fuzzers.length() > 0
  alias_target('fuzzers', fuzzers)
endif
