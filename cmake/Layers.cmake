# beambench_offer(TARGET SCOPE PATH...) lets TARGET include those folders or files.
#
# Headers are included by their path from the repository's root, but the root is on no include path. Each target
# gets a directory that holds links to its own paths alone, so an include against the order of the layers does not
# compile.
function(beambench_offer target scope)
    string(REPLACE beambench_ "" name ${target})
    set(root ${PROJECT_BINARY_DIR}/layers/${name})
    foreach(path IN LISTS ARGN)
        cmake_path(GET path PARENT_PATH parent)
        file(MAKE_DIRECTORY ${root}/${parent})
        file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${path} ${root}/${path} SYMBOLIC)
    endforeach()
    target_include_directories(${target} ${scope} ${root})
endfunction()

# beambench_layer(NAME FOLDER SOURCE...) makes the library beambench_NAME, which offers FOLDER.
function(beambench_layer name folder)
    add_library(beambench_${name} STATIC ${ARGN})
    beambench_offer(beambench_${name} PUBLIC ${folder})
    beambench_compile_in_units(beambench_${name})
endfunction()

# beambench_embed(TARGET FILE...) lets TARGET write `#include "NAME.inc"` for the bytes of each file as a string
# literal, so that the programs need no files beside them. NAME is the file's name without its folders.
function(beambench_embed target)
    foreach(file IN LISTS ARGN)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
        file(READ ${PROJECT_SOURCE_DIR}/${file} bytes HEX)
        string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
        cmake_path(GET file FILENAME name)
        file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${name}.inc CONTENT "\"@bytes@\"\n" @ONLY)
    endforeach()
    target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()
