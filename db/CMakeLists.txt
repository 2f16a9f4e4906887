beambench_layer(db db
    calibration_file.cpp
    channel_map_file.cpp
    file_format.cpp
    histogram_file.cpp
    inspect.cpp
    regression_log.cpp
    table.cpp
    template_file.cpp
    utc.cpp
    export/hdf5_export.cpp
    export/hdf5_file.cpp
    export/tables.cpp
    io/file.cpp
    io/input_stream.cpp
    io/text_stream.cpp
    events/lhe_file.cpp
    events/point_file.cpp
    midas/bank_reader.cpp
    midas/bank_writer.cpp
    midas/midas_reader.cpp
    midas/midas_writer.cpp
    midas/run_files.cpp
    midas/run_header.cpp
    report/fit_report.cpp
    report/junit.cpp
    report/page.cpp
    report/plot.cpp
    sqlite/calibrations.cpp
    sqlite/connection.cpp
    sqlite/database.cpp
    sqlite/procedure_log.cpp
    sqlite/slow_log.cpp
    waveforms/npy.cpp
    waveforms/wavedump.cpp)
target_link_libraries(beambench_db
    PUBLIC beambench_wire beambench_engine
    PRIVATE nlohmann_json::nlohmann_json PkgConfig::hdf5 PkgConfig::lz4 SQLite::SQLite3 ZLIB::ZLIB)
