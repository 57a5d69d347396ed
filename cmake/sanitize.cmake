# ASSAY_SANITIZE: any report of ASan or UBSan ends the program.
add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -DASSAY_SANITIZED -O0 -g1)
add_link_options(-fsanitize=address,undefined)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # The coverage that guides libFuzzer, so that the fuzzers and the tests share their objects.
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
