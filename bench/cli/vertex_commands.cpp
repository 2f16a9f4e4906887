// `vertex`, `time-frame` and `study vertex`.

#include "bench/cli/command_line.hpp"
#include "bench/workloads/vertex/reports.hpp"

namespace beambench::cli {
namespace {

struct VertexArguments {
    bench::VertexRequest request;
    std::vector<double> beam;
    std::optional<std::uint64_t> leastLines;
    std::optional<std::uint64_t> frames;
};

Report findVerticesOf(const VertexArguments& own, const Options& options) {
    bench::VertexRequest request = own.request;
    request.out = options.out;
    request.existing = options.existing();
    request.leastLines = own.leastLines.value_or(request.leastLines);
    if (!own.beam.empty()) {
        request.beam = {own.beam.at(0), own.beam.at(1)};
    }
    return findVertices(request, options.settings().sections.get<bench::VertexSettings>(),
                        parseBackend(options.backend));
}

}  // namespace

void CommandLine::addVertexCommands() {
    auto& own = keep<VertexArguments>();
    CLI::App* file = add(
        &app_, "vertex", "Find the vertices where the straight lines of tracks meet",
        [&own](const Options& options) { return findVerticesOf(own, options); },
        "vertex lines.csv --beam=-0.5,0.2 --out found.csv");
    file->add_option("LINES", own.request.lines,
                     "A CSV table with a point x, y, z in mm and a direction dx, dy, dz; optionally also event, "
                     "and t and t_err in ns")
        ->required();
    file->add_option("--beam", own.beam, "The beam's position, in mm; by default it is found from the lines")
        ->delimiter(',')
        ->expected(2)
        ->allow_extra_args(false)
        ->type_name("X,Y");
    addOutputFile(file)->required(false);
    CLI::Option* truth =
        file->add_option("--truth", own.request.truth, "A CSV table of known vertices to compare with")
            ->type_name("FILE");
    addCount(file, "--least-lines", own.leastLines,
             "Count only known vertices with at least this many lines in the efficiency; 20 by default")
        ->needs(truth);

    const auto write = [](const Options& options) {
        return writeTimeFrame(options.out, options.existing(), frameSourceOf(options.seededSettings()));
    };
    CLI::App* frame = add(&app_, "time-frame",
                          "Generate the lines of 2.85 ms of collisions for `vertex`, with their true vertices",
                          write, "time-frame --frame pp --seed 7 --out frame");
    addResultFolder(frame, "The folder for lines.csv and vertices.csv")->required();

    const auto score = [&own](const Options& options) {
        return reportVertexStudy(frameSourceOf(options.standardSettings()), parseBackend(options.backend),
                                 own.frames.value_or(50));
    };
    CLI::App* study = add(app_.get_subcommand("study"), "vertex",
                          "Measure the vertex finder's efficiency, fake rate and resolution", score,
                          "study vertex --frame pp --frames 10");
    addCount(study, "--frames", own.frames, "The number of time frames to generate; 50 by default");

    for (CLI::App* command : {file, study}) {
        addShorthand(command, "--preset", "vertex.preset")->type_name("default|pp|pbpb");
    }
    for (CLI::App* command : {frame, study}) {
        addShorthand(command, "--frame", "vertex.frame")->type_name("pbpb|pp");
        addShorthand(command, "--seed", "beam.seed")->type_name("INT");
    }
}

}  // namespace beambench::cli
