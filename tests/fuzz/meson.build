# ./run builds the fuzzer with clang. Here the target is only compiled, so that it keeps up with the
# readers' interfaces.
static_library('fuzz-target', 'read_target.cpp', dependencies: engine_dep, override_options: ['optimization=0'])
