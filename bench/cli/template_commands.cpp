#include "beambench/errors.hpp"
#include "bench/analysis/template_sets.hpp"
#include "bench/cli/await_run.hpp"
#include "bench/cli/command_line.hpp"
#include "db/sqlite/catalogue.hpp"

namespace beambench::cli {
namespace {

/// A recording is processed first, so that the templates have a run to come from.
std::filesystem::path runFileFor(const std::string& input, const Options& options) {
    std::filesystem::path file = db::findRunFile(input, options.database);
    if (isOwnRun(file, options.settings().calo)) {
        return file;
    }
    bench::RunRequest request = requestOf(options);
    request.replay = input;
    request.setup.assignments.emplace_back("pulses.fit=off");
    const bench::Snapshot end = awaitRun(request);
    if (end.state != bench::State::Failed && end.run) {
        return end.run->files.front();
    }
    if (end.badInput) {
        throw InputError(end.error);
    }
    throw DeviceError(end.error);
}

}  // namespace

void CommandLine::addTemplateCommands() {
    CLI::App* templates =
        group("template", "Store templates, the pulse shapes that the pulse fit uses, in the database");

    auto& input = keep<std::string>();
    auto& learning = keep<bench::LearnRequest>();
    const auto learnAndStore = [&input, &learning](const Options& options) {
        learning.out = options.outFolder();
        learning.crate = options.crate;
        return storeLearntTemplates(bench::StoredRun(runFileFor(input, options)), learning, options.settings(),
                                    options.database);
    };
    CLI::App* learn =
        add(templates, "learn", "Learn a template for each channel from data, and report how well it fits",
            learnAndStore, "template learn wave0.dat");
    learn
        ->add_option("INPUT", input,
                     "A run's number or first file; or a recording, which is processed into a run first")
        ->required();
    learn
        ->add_option("--out", options_.out,
                     "The folder for the report and for any new run; the usual folder of runs by default")
        ->type_name("DIR");
    addCrateChoice(learn);
    addProvenance(learn, learning.provenance);

    auto& importing = keep<bench::TemplateImport>();
    const auto store = [&importing](const Options& options) {
        importing.crate = options.crate;
        return importTemplate(importing, options.settings(), options.database);
    };
    CLI::App* file =
        add(templates, "import", "Store one of Muon g-2's template files as the template of the crate's sensors",
            store, "template import beamtemplate.bin");
    file->add_option("FILE", importing.file, "A template file in the format of Muon g-2")->required();
    addEmulated(file, importing.emulated);
    addChannels(file, importing.channels);
    addCrateChoice(file);
    addProvenance(file, importing.provenance);
}

}  // namespace beambench::cli
