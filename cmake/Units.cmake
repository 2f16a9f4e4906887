# beambench_compile_in_units(TARGET...) compiles the C++ files of each folder a dozen at a time, as one unit.
#
# Most of the compiler's time, and nearly all of clang-tidy's, goes into library headers and their templates, which
# those files then share. So no two of them may define one name, even in an unnamed namespace. A file with macros or
# options of its own is compiled alone, and one that opens a namespace of ours only with those that open the same.
function(beambench_compile_in_units)
    if(NOT BEAMBENCH_UNITS)
        return()
    endif()
    foreach(target IN LISTS ARGN)
        set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
        get_target_property(sources ${target} SOURCES)
        list(FILTER sources INCLUDE REGEX "[.]cpp$")
        foreach(source IN LISTS sources)
            cmake_path(ABSOLUTE_PATH source NORMALIZE)
            file(STRINGS ${source} macros REGEX "^#define ")
            if(macros)
                continue()
            endif()
            cmake_path(GET source PARENT_PATH folder)
            cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
            # A folder of tests has too few files for a unit of its own.
            string(REGEX REPLACE "^tests/.*" tests folder ${folder})
            file(STRINGS ${source} opened REGEX "^using namespace ")
            list(FILTER opened EXCLUDE REGEX " std::")
            string(MAKE_C_IDENTIFIER "${folder}${opened}" group)
            list(LENGTH ${target}_${group} before)
            list(APPEND ${target}_${group} ${source})
            math(EXPR unit "${before} / 12")
            set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group}_${unit})
        endforeach()
    endforeach()
endfunction()
