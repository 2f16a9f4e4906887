// `histogram` and `calib energy`.

#include <fmt/core.h>

#include <array>

#include "bench/analysis/energy_scale.hpp"
#include "bench/cli/command_line.hpp"

namespace beambench::cli {
namespace {

constexpr const char* kRunsHelp = "Runs, each by its number or first file. Their counts are added up";
constexpr const char* kBinsHelp =
    "The number of bins, alone or with the two ends of their range. What is left out is chosen from the data";

CLI::Option* addNumbers(CLI::App* command, const char* name, std::vector<double>& numbers, const char* help) {
    const auto read = [name, &numbers](const std::string& text) {
        numbers.clear();
        for (const std::string& part : CLI::detail::split(text, ',')) {
            const double number = wire::parseNumber<double>(CLI::detail::trim_copy(part)).value_or(NAN);
            if (!std::isfinite(number)) {
                throw InputError(fmt::format("{}: '{}' is not a number", name, part));
            }
            numbers.push_back(number);
        }
    };
    return command->add_option_function<std::string>(name, read, help);
}

/// Adds an option that takes one of `names`, and stores `first` plus its place among them.
template <class Enum>
CLI::Option* addChoice(CLI::App* command, const char* name, const char* what,
                       std::span<const std::string_view> names, Enum& value, int first, const char* help) {
    const auto read = [&value, names, first](const std::string& text) {
        value = static_cast<Enum>(first + (std::ranges::find(names, text) - names.begin()));
    };
    return command->add_option_function<std::string>(name, read, help)->transform(oneOf(what, names));
}

void addDefinition(CLI::App* command, bench::HistogramSettings& own) {
    static constexpr std::array<std::string_view, 4> kEach{"event", "peak", "hit", "cluster"};
    CLI::Option* x =
        command
            ->add_option("--x", own.x,
                         "The expression to count, such as 'height(0)' or 'time(1) - time(0)'. Without "
                         "it, the histograms are those of the settings, or else each channel's spectra")
            ->type_name("EXPR")
            ->check([](const std::string& text) { return text.empty() ? "the expression is empty" : ""; });
    for (CLI::Option* option : {
             addNumbers(command, "--bins", own.bins, kBinsHelp)->type_name("N[,LOW,HIGH]"),
             command->add_option("--y", own.y, "A second expression, for a histogram in two dimensions")
                 ->type_name("EXPR"),
             addNumbers(command, "--y-bins", own.yBins, "The bins of the second expression, as for --bins")
                 ->type_name("N[,LOW,HIGH]"),
             command
                 ->add_option("--cut", own.cut, "A condition that an entry must meet, such as 'height(1) > 100'")
                 ->type_name("EXPR"),
             command
                 ->add_option("--gate", own.gate, "A second condition, such as a cut that was drawn in the window")
                 ->type_name("EXPR"),
             addChoice(command, "--each", "kind of entry", kEach, own.each, 0,
                       "Make an entry for each event, each peak, each hit without a waveform, or each cluster of "
                       "fitted pulses; by default the expressions' variables decide"),
             command->add_flag_callback(
                 "--per-channel", [&own] { own.perChannel = bench::Switch::On; },
                 "Give each channel's peaks a histogram of their own"),
             addChoice(command, "--fit", "shape", fitting::kShapeNames, own.fit, 1, "The shape to fit"),
             addNumbers(command, "--fit-range", own.fitRange, "The range to fit; by default the fit finds one")
                 ->type_name("LOW,HIGH"),
             command->add_option("--title", own.title, "The title for the picture"),
         }) {
        option->needs(x);
    }
}

}  // namespace

void CommandLine::addHistogramFile(CLI::App* command, bool& logarithmic) {
    addOutputFile(command)->required(false)->description(
        "A picture (.svg), a page (.html) or the counts (.csv, .json, .h5, .root) to write");
    command->add_flag("--log", logarithmic, "Draw the counts on a logarithmic scale");
}

void CommandLine::addHistogramCommand() {
    auto& request = keep<bench::HistogramRequest>();
    const auto count = [&request](const Options& options) {
        request.out.path = options.out;
        request.out.existing = options.existing();
        return reportHistograms(request, options.settings(), options.database);
    };
    CLI::App* command =
        add(&app_, "histogram", "Fill, fit and draw a histogram of a run's peaks or clusters", count,
            "histogram 1 --x 'height(0)' --fit gauss --out height.svg\n"
            "  beambench histogram 1 --x charge --y tail_fraction --cut 'channel == 2' --out shape.html");
    command->add_option("RUN", request.choice.runs, kRunsHelp)->required();
    addDefinition(command, request.definition);
    command->add_flag(
        "--together", request.choice.together,
        "Take the runs as the channels of one recording, and join their hits by their time stamps. The "
        "channels are numbered on from run to run");
    addHistogramFile(command, request.out.logarithmic);
}

void CommandLine::addEnergyScaleCommand(CLI::App* calib) {
    auto& request = keep<bench::EnergyScaleRequest>();
    const auto calibrate = [&request](const Options& options) {
        request.out.path = options.out;
        request.out.existing = options.existing();
        return makeEnergyScale(request, options.settings(), options.database);
    };
    CLI::App* command =
        add(calib, "energy", "Find the lines of a spectrum, and store the energy scale that they give", calibrate,
            "calib energy 1 --channel 0 --energies 511,1274.5");
    command->add_option("RUN", request.runs, kRunsHelp)->required();
    command
        ->add_option("--channel", request.channel, "The channel, by its number or label, if the run has several")
        ->type_name("CHANNEL");
    command
        ->add_option("--of", request.of,
                     "Whether the spectrum is of the peaks' heights, the default, or their charges")
        ->transform(oneOf("quantity", std::array{"height", "charge"}));
    addNumbers(command, "--bins", request.bins, kBinsHelp)->type_name("N[,LOW,HIGH]");
    command
        ->add_option(
            "--energies", request.energies,
            "The known energies of some lines, in keV or with the ending MeV. Without them, the lines are only "
            "listed")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("E,E,...");
    addNumbers(command, "--near", request.near,
               "About where the line of each energy is; by default the lines are told by their spacing and size")
        ->type_name("X,X,...");
    addHistogramFile(command, request.out.logarithmic);
    addProvenance(command, request.provenance);
}

}  // namespace beambench::cli
