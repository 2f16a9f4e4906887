file(GLOB_RECURSE benchtop CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} benchtop/*.cpp)
beambench_layer(boards boards
    ${benchtop}
    detector/beam.cpp
    detector/conditions.cpp
    detector/defects.cpp
    detector/detector.cpp
    detector/noise.cpp
    detector/pulse_shape.cpp
    detector/sipm.cpp
    detector/straw_tracker.cpp
    instruments/caen_model.cpp
    instruments/line_server.cpp
    instruments/models.cpp
    instruments/motor.cpp
    instruments/pi_model.cpp
    instruments/scpi_model.cpp
    instruments/zaber_model.cpp
    utca/channel_chip.cpp
    utca/crate_detector.cpp
    utca/crate_emulator.cpp
    utca/crate_model.cpp
    utca/event_encoder.cpp
    utca/faults.cpp
    utca/fc7_model.cpp
    utca/ipbus_target.cpp
    utca/timing_system.cpp
    utca/wfd5_model.cpp)
target_link_libraries(beambench_boards PUBLIC beambench_wire beambench_engine PRIVATE asio PkgConfig::hwy)
