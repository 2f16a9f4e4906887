// The arguments of the vertexer's commands.

#include "bench/cli/command_line.hpp"

namespace beambench::cli {

void CommandLine::addVertexCommands() {
    CLI::App* file = add(&app_, "vertex", "Find the vertices where lines meet", findVertices,
                         "vertex lines.csv --beam=-0.5,0.2 --out found.csv");
    file->add_option("LINES", options_.input,
                     "A table of x, y, z, dx, dy and dz in mm, and perhaps event, t and t_err in ns")
        ->required();
    file->add_option("--beam", options_.beam, "Where it is, in mm; by default it is found from the lines")
        ->delimiter(',')
        ->expected(2)
        ->allow_extra_args(false)
        ->type_name("X,Y");
    addOutputFile(file)->required(false);
    CLI::Option* truth =
        file->add_option("--truth", options_.truth, "Known vertices to compare with")->type_name("FILE");
    addCount(file, "--least-lines", "Of a known vertex that should be found; 20 by default")->needs(truth);

    CLI::App* frame = add(&app_, "time-frame", "Write a generated time frame that `vertex` reads, with its truth",
                          writeTimeFrame, "time-frame --frame pp --seed 7 --out frame");
    frame->add_option("--out", options_.out, "A folder for lines.csv and vertices.csv")
        ->type_name("DIR")
        ->required();
    frame->add_flag("--force", options_.force, "Replace those files if they exist");

    CLI::App* study =
        add(app_.get_subcommand("study"), "vertex", "The vertexer's efficiency, fakes and resolution",
            studyVertices, "study vertex --frame pp --frames 10");
    addCount(study, "--frames", "How many; 50 by default");

    for (CLI::App* command : {file, study}) {
        addShorthand(command, "--preset", "vertex.preset")->type_name("default|pp|pbpb");
    }
    for (CLI::App* command : {frame, study}) {
        addShorthand(command, "--frame", "vertex.frame")->type_name("pbpb|pp");
        addShorthand(command, "--seed", "beam.seed")->type_name("INT");
    }
}

}  // namespace beambench::cli
