include_guard(GLOBAL)

# se_embed_cuda(<target> <Symbol> <source.cu> <nvcc options>...)
#
# Compiles the source with nvcc and links the output, followed by a NUL, into
# the target as
#
#   extern "C" const char <Symbol>[];
#   extern "C" const std::size_t <Symbol>Size;
function(se_embed_cuda target symbol source)
  cmake_path(ABSOLUTE_PATH source)
  set(image ${CMAKE_CURRENT_BINARY_DIR}/${target}.${symbol}.bin)
  add_custom_command(OUTPUT ${image}
    COMMAND ${SE_NVCC} ${ARGN} -o ${image} ${source}
    DEPENDS ${source}
    COMMENT "Compiling ${symbol} with nvcc"
    VERBATIM)
  file(CONFIGURE OUTPUT ${image}.cpp @ONLY CONTENT [=[
asm(R"(
  .pushsection .rodata
  .global @symbol@, @symbol@Size
  .balign 16
@symbol@:
  .incbin "@image@"
1:
  .byte 0
  .balign 8
@symbol@Size:
  .quad 1b - @symbol@
  .popsection
)");
]=])
  target_sources(${target} PRIVATE ${image}.cpp)
  set_source_files_properties(${image}.cpp PROPERTIES
    OBJECT_DEPENDS ${image} SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# Machine code for Hopper, and PTX for every GPU from Turing on.
set(SE_NVCC_FATBIN_OPTIONS -fatbin
  -gencode arch=compute_90,code=sm_90 -gencode arch=compute_75,code=compute_75
  CACHE INTERNAL "")
