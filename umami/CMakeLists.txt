# MadGraph7's plug-ins: a small library for each process and device, and one beside them that does their work.

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH $ORIGIN)
set(CMAKE_INSTALL_RPATH $ORIGIN)

add_library(beambench_umami SHARED instance.cpp library.cpp)
beambench_offer(beambench_umami PUBLIC umami)
beambench_compile_in_units(beambench_umami)
set_target_properties(beambench_umami PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(beambench_umami PRIVATE beambench_db)
# The generator may bring other versions of the libraries that are linked in, such as CUDA's runtime.
target_link_options(beambench_umami PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed LINKER:--no-undefined)

# Both lists are in the order of their numbers in plugin.cpp.
set(processes gg_tt gg_ttg gg_ttgg gg_ttggg)
set(devices cpu)
if(BEAMBENCH_HAVE_CUDA)
    list(APPEND devices cuda)
endif()
set(libraries beambench_umami)
foreach(process IN LISTS processes)
    foreach(device IN LISTS devices)
        set(plugin beambench_umami_${process}_${device})
        list(FIND processes ${process} gluons)
        list(FIND devices ${device} number)
        add_library(${plugin} MODULE plugin.cpp)
        target_compile_definitions(${plugin} PRIVATE BEAMBENCH_OUTGOING_GLUONS=${gluons} BEAMBENCH_DEVICE=${number})
        target_link_libraries(${plugin} PRIVATE beambench_umami)
        list(APPEND libraries ${plugin})
    endforeach()
endforeach()
add_dependencies(programs ${libraries})
set(BEAMBENCH_UMAMI_LIBRARIES ${libraries} PARENT_SCOPE)
