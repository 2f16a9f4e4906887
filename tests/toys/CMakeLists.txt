# Parts that the product does not have, added as a contributor would add them: one folder, and one line here.

set(parts)
beambench_part(digitizer ON readout)
beambench_part(processor ON readout)
beambench_part(workload ON workloads/registry)

add_library(beambench_toys INTERFACE)
beambench_link_whole(beambench_toys ${parts})

add_executable(beambench-toys ${PROJECT_SOURCE_DIR}/bench/cli/main.cpp)
target_link_libraries(beambench-toys PRIVATE beambench_cli beambench_toys)

beambench_tests(toys FILES *_test.cpp LINK beambench_bench beambench_toys nlohmann_json::nlohmann_json)
add_dependencies(toys_tests beambench-toys)
target_compile_definitions(toys_tests PRIVATE BEAMBENCH_PROGRAM="$<TARGET_FILE:beambench-toys>")
if(BEAMBENCH_HAVE_GUI)
    target_compile_definitions(toys_tests PRIVATE BEAMBENCH_HAVE_GUI)
    target_link_libraries(toys_tests PRIVATE beambench_window Qt6::Test)
endif()
