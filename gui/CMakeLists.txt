file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources main.cpp)
beambench_layer(gui gui ${sources})
# Qt's keywords are macros, and `slots` and `emit` are ordinary names below. QCustomPlot's header needs two.
target_compile_definitions(beambench_gui PUBLIC QCUSTOMPLOT_USE_LIBRARY
    QT_NO_KEYWORDS signals=Q_SIGNALS foreach=Q_FOREACH)
target_link_libraries(beambench_gui PUBLIC beambench_bench QCustomPlotQt6::QCustomPlotQt6 Qt6::PrintSupport Qt6::Svg
    Qt6::Widgets)

# Nothing names a view: each registers itself.
add_library(beambench_window INTERFACE)
target_link_libraries(beambench_window INTERFACE $<LINK_LIBRARY:WHOLE_ARCHIVE,beambench_gui>)

add_executable(beambench-gui main.cpp)
target_link_libraries(beambench-gui PRIVATE beambench_window CLI11::CLI11)
