# The Python package. The build leaves it in site/, with copies of all that it needs, so that the folder can be moved.

set(site ${PROJECT_BINARY_DIR}/site/beambench)

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
Python_add_library(beambench_python MODULE WITH_SOABI ${bindings})
beambench_offer(beambench_python PRIVATE python/bindings)
beambench_compile_in_units(beambench_python)
set_target_properties(beambench_python PROPERTIES
    OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${site} CXX_VISIBILITY_PRESET hidden)
target_include_directories(beambench_python SYSTEM PRIVATE ${PYBIND11_INCLUDE_DIR} ${DLPACK_INCLUDE_DIR})
target_link_libraries(beambench_python PRIVATE beambench_cli)
# Other modules in the process may bring other versions of the libraries that are linked in, such as CUDA's runtime.
target_link_options(beambench_python PRIVATE LINKER:--exclude-libs,ALL)

# beambench_ship(FOLDER FILE...) puts the files into that folder of the package, in site/ and when it is installed.
function(beambench_ship folder)
    foreach(file IN LISTS ARGN)
        cmake_path(GET file FILENAME name)
        add_custom_command(OUTPUT ${site}/${folder}/${name} DEPENDS ${file}
            COMMAND ${CMAKE_COMMAND} -E copy ${file} ${site}/${folder}/${name} COMMENT "")
        list(APPEND shipped_files ${site}/${folder}/${name})
    endforeach()
    install(FILES ${ARGN} DESTINATION ${installed}/${folder} COMPONENT python)
    set(shipped_files ${shipped_files} PARENT_SCOPE)
endfunction()

if(SKBUILD)
    set(installed beambench)
else()
    set(installed lib/python3/dist-packages/beambench)
endif()
install(TARGETS beambench_python DESTINATION ${installed} COMPONENT python)
file(GLOB files CONFIGURE_DEPENDS beambench/*.py beambench/*.pyi beambench/py.typed)
beambench_ship(. ${files})
foreach(folder address_tables models procedures scenarios)
    file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/${folder}/*)
    beambench_ship(share/beambench/${folder} ${files})
endforeach()
add_custom_target(beambench_package ALL DEPENDS beambench_python ${shipped_files})

# MadGraph7's plug-ins.
list(TRANSFORM BEAMBENCH_UMAMI_LIBRARIES REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE plugins)
add_custom_command(OUTPUT ${site}/lib/libbeambench_umami.so DEPENDS ${BEAMBENCH_UMAMI_LIBRARIES}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${site}/lib
    COMMAND ${CMAKE_COMMAND} -E copy ${plugins} ${site}/lib COMMENT "")
target_sources(beambench_package PRIVATE ${site}/lib/libbeambench_umami.so)
install(TARGETS ${BEAMBENCH_UMAMI_LIBRARIES} DESTINATION ${installed}/lib COMPONENT python)
add_dependencies(programs beambench_package)

# The modules that need XRT or MPI.
foreach(module beambench_mpi beambench_xrt)
    if(TARGET ${module})
        add_dependencies(beambench_python ${module})
        add_custom_command(TARGET beambench_python POST_BUILD
            COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:${module}> ${site})
        if(SKBUILD)
            install(TARGETS ${module} DESTINATION ${installed} COMPONENT python)
        endif()
    endif()
endforeach()
