beambench_layer(boards boards
    instruments/line_server.cpp
    instruments/models.cpp
    instruments/scpi_model.cpp
    utca/beam.cpp
    utca/conditions.cpp
    utca/crate_emulator.cpp
    utca/crate_model.cpp
    utca/defects.cpp
    utca/detector.cpp
    utca/event_encoder.cpp
    utca/faults.cpp
    utca/ipbus_target.cpp
    utca/noise.cpp
    utca/pulse_shape.cpp
    utca/timing_system.cpp
    utca/wfd5_model.cpp)
target_link_libraries(beambench_boards PUBLIC beambench_wire beambench_engine PRIVATE asio PkgConfig::hwy)
