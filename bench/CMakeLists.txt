beambench_layer(bench bench
    constants.cpp
    doctor.cpp
    emulation.cpp
    energy.cpp
    interrupt.cpp
    local_bench.cpp
    log.cpp
    offsets.cpp
    resources.cpp
    run_control.cpp
    speed_calo.cpp
    alarms/alarm_board.cpp
    alarms/run_watch.cpp
    amplitudes/evaluate_file.cpp
    amplitudes/kinematics_check.cpp
    amplitudes/setup.cpp
    amplitudes/speed.cpp
    analysis/spectra.cpp
    analysis/stored_run.cpp
    analysis/templates.cpp
    desk/desk.cpp
    desk/file_browser.cpp
    desk/hardware.cpp
    desk/records.cpp
    instruments/bias.cpp
    instruments/emulated.cpp
    instruments/rack.cpp
    instruments/slow_control.cpp
    live/live_engine.cpp
    live/matrix_elements.cpp
    pipeline/channel_watch.cpp
    pipeline/engine_stage.cpp
    pipeline/host_clock.cpp
    pipeline/live_spectra.cpp
    pipeline/live_view.cpp
    pipeline/packer_stage.cpp
    pipeline/run.cpp
    procedures/judge.cpp
    procedures/live_procedure.cpp
    procedures/measure_laser.cpp
    procedures/measure_pulser.cpp
    procedures/measures.cpp
    procedures/procedure.cpp
    procedures/report.cpp
    procedures/runner.cpp
    procedures/station.cpp
    regress/amplitude_workloads.cpp
    regress/scenario.cpp
    regress/workloads.cpp
    settings/data_file.cpp
    settings/derived.cpp
    settings/schema.cpp
    settings/settings.cpp
    sources/crate_source.cpp
    sources/file_source.cpp
    sources/sequencer.cpp
    studies/calibration.cpp
    studies/hit_level.cpp
    studies/islands.cpp
    studies/pulses.cpp
    vck190/aie_engine.cpp
    vck190/model.cpp)
target_link_libraries(beambench_bench
    PUBLIC beambench_boards beambench_db beambench_drivers beambench_vck190_driver beambench_vck190_emulator
    PRIVATE PkgConfig::toml spdlog::spdlog Threads::Threads)
set_source_files_properties(resources.cpp PROPERTIES
    COMPILE_DEFINITIONS BEAMBENCH_RESOURCES="${PROJECT_SOURCE_DIR}/resources")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/layers/bench/beambench/version.hpp CONTENT
    "#pragma once\nnamespace beambench {\ninline constexpr const char* kVersion = \"${PROJECT_VERSION}\";\n}\n")

add_executable(beambench
    cli/amplitude_commands.cpp
    cli/bench_arguments.cpp
    cli/bench_commands.cpp
    cli/calib_commands.cpp
    cli/crate_commands.cpp
    cli/data_arguments.cpp
    cli/file_commands.cpp
    cli/fit_command.cpp
    cli/instrument_commands.cpp
    cli/main.cpp
    cli/options.cpp
    cli/procedure_command.cpp
    cli/regress_command.cpp
    cli/report.cpp
    cli/run_commands.cpp
    cli/study_commands.cpp
    cli/template_commands.cpp
    cli/vck190_commands.cpp)
target_link_libraries(beambench PRIVATE beambench_bench CLI11::CLI11 nlohmann_json::nlohmann_json)
