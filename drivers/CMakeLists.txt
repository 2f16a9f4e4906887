beambench_layer(wire drivers/wire
    wire/channel_map.cpp
    wire/crate_event.cpp
    wire/crc.cpp
    wire/unpacker.cpp
    wire/wavedesc.cpp)
target_link_libraries(beambench_wire PRIVATE PkgConfig::hwy PkgConfig::isal ZLIB::ZLIB fmt::fmt)
# For the types of errors, which need no library.
target_include_directories(beambench_wire PRIVATE ${PROJECT_SOURCE_DIR}/engine/include)

file(GLOB_RECURSE benchtop CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} benchtop/*.cpp)
beambench_layer(drivers drivers
    ${benchtop}
    instruments/caen_supply.cpp
    instruments/link.cpp
    instruments/pi_axis.cpp
    instruments/pulser.cpp
    instruments/python_device.cpp
    instruments/scpi.cpp
    instruments/scpi_supply.cpp
    instruments/supplies.cpp
    instruments/transport.cpp
    instruments/usb.cpp
    instruments/usb_transport.cpp
    instruments/usbtmc_reply.cpp
    instruments/zaber_axis.cpp
    utca/address_table.cpp
    utca/board.cpp
    utca/capture.cpp
    utca/crate.cpp
    utca/crate_problems.cpp
    utca/crate_setup.cpp
    utca/data_link.cpp
    utca/ipbus_client.cpp)
target_link_libraries(beambench_drivers PUBLIC beambench_sockets beambench_wire beambench_engine PRIVATE asio PkgConfig::usb pugixml::pugixml)
beambench_embed(beambench_drivers resources/address_tables/amc13.xml resources/address_tables/wfd5.xml)
