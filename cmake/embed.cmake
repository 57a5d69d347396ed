# cmake -DFILES=LIST -DOUTPUT=FILE -P embed.cmake: writes the definition of reports/assets.hpp.
set(entries "")
foreach(file IN LISTS FILES)
  get_filename_component(name "${file}" NAME)
  file(READ "${file}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  string(APPEND entries "    {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"reports/assets.hpp\"

std::span<const assay::Asset> assay::assets() {
  static constexpr Asset all[] = {
${entries}  };
  return all;
}
")
