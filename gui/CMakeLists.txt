beambench_layer(gui gui
    fill_plots.cpp
    main_window.cpp
    plot.cpp
    throughput_plot.cpp)
# Qt's keywords are macros, and `slots` and `emit` are ordinary names below. QCustomPlot's header needs two.
target_compile_definitions(beambench_gui PUBLIC QCUSTOMPLOT_USE_LIBRARY
    QT_NO_KEYWORDS signals=Q_SIGNALS foreach=Q_FOREACH)
target_link_libraries(beambench_gui PUBLIC beambench_bench QCustomPlotQt6::QCustomPlotQt6 Qt6::PrintSupport Qt6::Widgets)

add_executable(beambench-gui main.cpp)
target_link_libraries(beambench-gui PRIVATE beambench_gui CLI11::CLI11)
