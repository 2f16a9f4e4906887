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
endfunction()

# beambench_embed(TARGET FILE) lets TARGET write `#include "FILE.inc"` for the text of resources/FILE as a string
# literal, so that the programs need no files beside them.
function(beambench_embed target file)
    set(source ${PROJECT_SOURCE_DIR}/resources/${file})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${file}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
    target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()
