beambench_layer(db db
    channel_map_file.cpp
    export_table.cpp
    file_format.cpp
    histogram_file.cpp
    inspect.cpp
    table.cpp
    io/file.cpp
    io/input_stream.cpp
    midas/bank_reader.cpp
    midas/bank_writer.cpp
    midas/midas_reader.cpp
    midas/midas_writer.cpp
    midas/run_files.cpp
    midas/run_header.cpp
    sqlite/connection.cpp
    sqlite/database.cpp
    waveforms/npy.cpp
    waveforms/wavedump.cpp)
target_link_libraries(beambench_db
    PUBLIC beambench_wire beambench_engine
    PRIVATE nlohmann_json::nlohmann_json PkgConfig::lz4 SQLite::SQLite3 ZLIB::ZLIB)
