// The arguments of the commands that run and store ONNX models.

#include "bench/cli/command_line.hpp"

namespace beambench::cli {

void CommandLine::addInferenceCommands() {
    CLI::App* file = add(&app_, "infer", "Run an ONNX model on rows of numbers", infer,
                         "infer model.onnx --input x.npy --out y.npy --precision f16");
    file->add_option("MODEL", options_.input, "An ONNX file")->required();
    file->add_option("--input", options_.inputs,
                     "A .npy file; once for each of the model's inputs, in their order")
        ->type_name("FILE")
        ->allow_extra_args(false)
        ->required();
    addOutputFile(file);

    CLI::App* study = app_.get_subcommand("study");
    CLI::App* pileup =
        add(study, "pileup", "The pile-up network's efficiency and fake rate, and the template fit's", studyPileup,
            "study pileup --fills 200");
    addFills(pileup, "How many; 100 by default");
    CLI::App* tpc = add(study, "tpc", "The TPC network's residuals, and those of centres of gravity", studyTpc,
                        "study tpc --clusters 100000");
    addCount(tpc, "--clusters", "How many; 20000 by default");
    for (CLI::App* command : {pileup, tpc}) {
        command->add_option("MODEL", options_.input, "An ONNX file; by default the built-in model");
        command->add_option("--out", options_.out, "A folder for features.npy and truth.npy, to train on")
            ->type_name("DIR");
        command->add_flag("--force", options_.force, "Replace those files if they exist");
        addShorthand(command, "--seed", "beam.seed")->type_name("INT");
    }
    for (CLI::App* command : {file, pileup, tpc}) {
        addShorthand(command, "--precision", "infer.precision")->type_name("f16|f32");
    }
}

void CommandLine::addModelCommands() {
    CLI::App* models = group("model", "Keep pile-up networks in the database");
    CLI::App* store = add(models, "add", "Store one; a run takes it over as soon as it is valid", addModel,
                          "model add tagger.onnx --comment 'trained on run 12'");
    store->add_option("FILE", options_.input, "An ONNX file that takes 102 numbers and gives 1")->required();
    store->add_flag("--emulated", options_.emulated, "For the emulator, and not for real hardware");
    addProvenance(store);

    add(models, "list", "List them", listModels, "model list");
    CLI::App* file =
        add(models, "export", "Write one as an ONNX file", exportModel, "model export 1 --out tagger.onnx");
    file->add_option("MODEL", options_.sets, "Its number; 0 for the built-in one")->expected(1)->required();
    addOutputFile(file);
}

}  // namespace beambench::cli
