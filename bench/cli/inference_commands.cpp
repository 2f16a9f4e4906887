// The commands that run and store ONNX models.

#include "bench/cli/command_line.hpp"
#include "bench/tagger/stored_models.hpp"
#include "bench/workloads/inference/reports.hpp"

namespace beambench::cli {
namespace {

bench::NetworkStudyRequest networkStudyOf(const std::string& model, const Options& options) {
    return {model, parseBackend(options.backend), options.out, options.existing()};
}

}  // namespace

void CommandLine::addInferenceCommands() {
    auto& model = keep<std::string>();
    auto& inputs = keep<std::vector<std::string>>();
    const auto infer = [&model, &inputs](const Options& options) {
        return bench::reportInference({model,
                                       {inputs.begin(), inputs.end()},
                                       options.out,
                                       options.existing(),
                                       options.settings().infer.precision,
                                       parseBackend(options.backend)});
    };
    CLI::App* file = add(&app_, "infer", "Run an ONNX model on rows of numbers", infer,
                         "infer model.onnx --input x.npy --out y.npy --precision f16");
    file->add_option("MODEL", model, "An ONNX file")->required();
    file->add_option(
            "--input", inputs,
            "A .npz or CSV file that names the model's inputs, or a .npy file for each input, in their order")
        ->type_name("FILE")
        ->allow_extra_args(false)
        ->required();
    addOutputFile(file);

    CLI::App* study = app_.get_subcommand("study");
    const auto studyPileup = [&model](const Options& options) {
        const bench::Settings settings = options.standardSettings();
        db::Database database(options.database);
        return reportPileupStudy(networkStudyOf(model, options), settings, options.fills.value_or(100), database);
    };
    CLI::App* pileup =
        add(study, "pileup",
            "Measure how well the network and the template fit recognize pile-up (overlapping positrons)",
            studyPileup, "study pileup --fills 200");
    addFills(pileup, "The number of fills to emulate; 100 by default");

    auto& clusters = keep<std::optional<std::uint64_t>>();
    const auto studyTpc = [&model, &clusters](const Options& options) {
        const bench::Settings settings = options.standardSettings();
        return reportTpcStudy(networkStudyOf(model, options), settings.infer.precision, settings.seed,
                              clusters.value_or(20000));
    };
    CLI::App* tpc =
        add(study, "tpc",
            "Compare the network for clusters in a time projection chamber (TPC) with centres of gravity",
            studyTpc, "study tpc --clusters 100000");
    addCount(tpc, "--clusters", clusters, "The number of clusters to generate; 20000 by default");

    for (CLI::App* command : {pileup, tpc}) {
        command->add_option("MODEL", model, "An ONNX file; by default the built-in model");
        addResultFolder(command, "A folder for features.npy and truth.npy, to train a network on");
        addShorthand(command, "--seed", "beam.seed")->type_name("INT");
    }
    for (CLI::App* command : {file, pileup, tpc}) {
        addShorthand(command, "--precision", "infer.precision")->type_name("f16|f32");
    }
}

void CommandLine::addModelCommands() {
    CLI::App* models = group("model", "Keep the networks that recognize pile-up in the database");
    auto& request = keep<bench::ModelImport>();
    const auto addToDatabase = [&request](const Options& options) {
        db::Database database(options.database);
        return addModel(request, options.settings().calib, database);
    };
    CLI::App* store =
        add(models, "add", "Store a network. Even a run that is going on switches to it as soon as it is valid",
            addToDatabase, "model add tagger.onnx --comment 'trained on run 12'");
    store->add_option("FILE", request.file, "An ONNX file whose model takes 102 numbers and gives 1")->required();
    addEmulated(store, request.emulated);
    addProvenance(store, request.provenance);

    add(models, "list", "List the stored networks", onDatabase(bench::listModels), "model list");

    auto& id = keep<std::int64_t>();
    const auto write = [&id](const Options& options) {
        db::Database database(options.database);
        return bench::exportModel(id, options.out, options.existing(), database);
    };
    CLI::App* file =
        add(models, "export", "Write a stored network as an ONNX file", write, "model export 1 --out tagger.onnx");
    file->add_option("MODEL", id, "The network's number in `model list`, or 0 for the built-in one")->required();
    addOutputFile(file);
}

}  // namespace beambench::cli
