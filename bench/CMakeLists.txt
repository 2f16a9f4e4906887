beambench_layer(bench bench
    claim.cpp
    constants.cpp
    crate_claims.cpp
    doctor.cpp
    emulation.cpp
    energy.cpp
    gains.cpp
    interrupt.cpp
    local_bench.cpp
    log.cpp
    masks.cpp
    memory.cpp
    offsets.cpp
    part_names.cpp
    peer.cpp
    progress_line.cpp
    resources.cpp
    run_control.cpp
    speed_calo.cpp
    user_files.cpp
    alarms/alarm_board.cpp
    alarms/alarm_log.cpp
    alarms/run_watch.cpp
    amplitudes/evaluate_file.cpp
    amplitudes/kinematics_check.cpp
    amplitudes/on_shell.cpp
    amplitudes/parameters.cpp
    amplitudes/setup.cpp
    amplitudes/speed.cpp
    analysis/spectra.cpp
    analysis/stored_run.cpp
    analysis/templates.cpp
    cluster/cluster.cpp
    cluster/shared_amplitudes.cpp
    desk/desk.cpp
    desk/file_browser.cpp
    desk/hardware.cpp
    desk/records.cpp
    experiment/event_builder.cpp
    experiment/experiment.cpp
    experiment/front_end.cpp
    experiment/front_end_port.cpp
    experiment/hall.cpp
    experiment/keeper.cpp
    experiment/layout.cpp
    inference/infer_file.cpp
    inference/input_check.cpp
    inference/island_features.cpp
    inference/models.cpp
    inference/runner.cpp
    inference/speed.cpp
    inference/tagger.cpp
    inference/tpc_clusters.cpp
    instruments/bias.cpp
    instruments/bias_record.cpp
    instruments/bias_requests.cpp
    instruments/emulated.cpp
    instruments/instrument_reader.cpp
    instruments/rack.cpp
    instruments/slow_control.cpp
    live/inference.cpp
    live/live_engine.cpp
    live/matrix_elements.cpp
    live/vertexer.cpp
    net/bench_server.cpp
    net/keys.cpp
    net/messages.cpp
    net/permissions.cpp
    net/remote_bench.cpp
    net/socket.cpp
    pipeline/channel_watch.cpp
    pipeline/crate_pipeline.cpp
    pipeline/engine_stage.cpp
    pipeline/host_clock.cpp
    pipeline/live_persistence.cpp
    pipeline/live_spectra.cpp
    pipeline/live_view.cpp
    pipeline/packer_stage.cpp
    pipeline/polarity_vote.cpp
    pipeline/preview.cpp
    pipeline/repeat.cpp
    pipeline/run.cpp
    pipeline/template_check.cpp
    pipeline/tuning.cpp
    procedures/judge.cpp
    procedures/live_procedure.cpp
    procedures/measure_laser.cpp
    procedures/measure_pulser.cpp
    procedures/measures.cpp
    procedures/procedure.cpp
    procedures/report.cpp
    procedures/runner.cpp
    procedures/station.cpp
    procedures/step_constants.cpp
    procedures/test_stand.cpp
    regress/amplitude_workloads.cpp
    regress/baseline.cpp
    regress/inference_workloads.cpp
    regress/scenario.cpp
    regress/suite.cpp
    regress/vertex_workloads.cpp
    regress/workloads.cpp
    settings/data_file.cpp
    settings/derived.cpp
    settings/schema.cpp
    settings/settings.cpp
    settings/toml_file.cpp
    sources/crate_source.cpp
    sources/file_source.cpp
    sources/memory_crate.cpp
    sources/sequencer.cpp
    sources/waveform_source.cpp
    studies/calibration.cpp
    studies/hit_level.cpp
    studies/islands.cpp
    studies/networks.cpp
    studies/pulses.cpp
    vck190/aie_engine.cpp
    vck190/model.cpp
    vertices/file_vertices.cpp
    vertices/score.cpp
    vertices/study.cpp
    vertices/time_spread.cpp
    vertices/time_frame.cpp
    web/metrics_page.cpp
    web/status_page.cpp
    web/web_server.cpp)
target_link_libraries(beambench_bench
    PUBLIC beambench_boards beambench_db beambench_drivers beambench_vck190_driver beambench_vck190_emulator
    PRIVATE asio Boost::headers http_server PkgConfig::prometheus PkgConfig::toml PkgConfig::xxhash spdlog::spdlog
        Threads::Threads zeromq ${CMAKE_DL_LIBS})
if(mpi_FOUND)
    add_library(beambench_mpi MODULE cluster/mpi_cluster.cpp)
    beambench_offer(beambench_mpi PRIVATE bench/cluster)
    set_target_properties(beambench_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    target_compile_definitions(beambench_mpi PRIVATE OMPI_SKIP_MPICXX)
    target_link_libraries(beambench_mpi PRIVATE PkgConfig::mpi)
    add_dependencies(beambench_bench beambench_mpi)
endif()
beambench_embed(beambench_bench resources/models/pileup.onnx resources/models/tpc.onnx)
set_source_files_properties(resources.cpp PROPERTIES
    COMPILE_DEFINITIONS BEAMBENCH_RESOURCES="${PROJECT_SOURCE_DIR}/resources")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/layers/bench/beambench/version.hpp CONTENT
    "#pragma once\nnamespace beambench {\ninline constexpr const char* kVersion = \"${PROJECT_VERSION}\";\n}\n")

add_executable(beambench
    cli/amplitude_commands.cpp
    cli/batch_command.cpp
    cli/bench_arguments.cpp
    cli/bench_commands.cpp
    cli/calib_commands.cpp
    cli/completion.cpp
    cli/crate_commands.cpp
    cli/data_arguments.cpp
    cli/file_commands.cpp
    cli/fit_command.cpp
    cli/inference_arguments.cpp
    cli/inference_commands.cpp
    cli/instrument_commands.cpp
    cli/main.cpp
    cli/network_commands.cpp
    cli/options.cpp
    cli/procedure_command.cpp
    cli/regress_command.cpp
    cli/report.cpp
    cli/run_commands.cpp
    cli/study_commands.cpp
    cli/template_commands.cpp
    cli/vck190_commands.cpp
    cli/vertex_arguments.cpp
    cli/vertex_commands.cpp)
beambench_compile_in_units(beambench)
target_link_libraries(beambench PRIVATE beambench_bench CLI11::CLI11 nlohmann_json::nlohmann_json)
