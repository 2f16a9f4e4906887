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

# beambench_floor(FOLDER ON FLOOR... [LINK LIBRARY...] [EXCEPT FILE...]) makes the library beambench_FOLDER from the
# C++ files in FOLDER, with "_" in place of "/". It may include only the floors that it stands ON, and each of those
# must be listed before it, so the floors cannot form a ring.
function(beambench_floor folder)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ON;LINK;EXCEPT")
    string(REPLACE / _ name ${folder})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp)
    list(TRANSFORM arg_EXCEPT PREPEND ${folder}/)
    list(REMOVE_ITEM sources ${arg_EXCEPT} "")
    list(TRANSFORM arg_ON REPLACE / _)
    list(TRANSFORM arg_ON PREPEND beambench_)
    foreach(below IN LISTS arg_ON)
        if(NOT TARGET ${below})
            message(FATAL_ERROR "${folder} cannot stand on ${below}, which is not listed before it")
        endif()
    endforeach()
    cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE parent)
    beambench_layer(${name} ${parent}/${folder} ${sources})
    target_link_libraries(beambench_${name} PUBLIC ${arg_ON} PRIVATE ${arg_LINK})
endfunction()

# beambench_part(FOLDER ...) is a floor that registers itself when the program starts, such as a digitizer or a
# workload. No code needs to name it, so programs must link all of it: the variable `parts` collects what they need.
function(beambench_part folder)
    beambench_floor(${folder} ${ARGN})
    string(REPLACE / _ name beambench_${folder})
    list(APPEND parts ${name})
    set(parts ${parts} PARENT_SCOPE)
endfunction()

# beambench_link_whole(TARGET PART...) gives every program that links the interface library TARGET all of each PART.
function(beambench_link_whole target)
    foreach(part IN LISTS ARGN)
        target_link_options(${target} INTERFACE "-Wl,--whole-archive,$<TARGET_FILE:${part}>,--no-whole-archive")
        target_link_libraries(${target} INTERFACE ${part})
    endforeach()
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
