# Those of conda-forge's build of GNU Radio 3.10.12, and the Python of radioconda.
c_compiler: [gcc]
c_compiler_version: ["14"]
cxx_compiler: [gxx]
cxx_compiler_version: ["14"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.17"]
python: ["3.12"]
