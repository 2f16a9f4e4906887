#include "bench/analysis/model_inspection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "db/io/text_rows.hpp"
#include "db/model_file.hpp"
#include "engine/inference/onnx/graph.hpp"

namespace beambench::bench {
namespace {

Report::Rows rowsOfPorts(const std::vector<inference::Survey::Port>& ports, const char* kind) {
    Report::Rows rows;
    for (const auto& [name, type, shape] : ports) {
        rows.emplace_back().add(kind, name).add("type", type).add("shape", shape);
    }
    return rows;
}

struct LoadProblem {
    std::string text;       ///< empty if the model runs
    bool isCertain = true;  ///< false if other sizes of the free axes might run
};

/// Loads the model as `infer` would, with every free axis of one size.
LoadProblem problemOf(const std::string& onnx, const std::string& name) {
    constexpr std::size_t kFreeSize = 32;
    std::vector<inference::Shape> whole;
    std::vector<inference::Shape> ofRows;
    bool guesses = false;
    try {
        for (const inference::GraphInput& input : inference::parseGraph(onnx).inputs) {
            inference::Shape& shape = whole.emplace_back();
            for (const auto& axis : input.axes.value_or(std::vector<std::optional<std::size_t>>(2))) {
                guesses = guesses || (!axis && !shape.empty());
                shape.push_back(axis.value_or(kFreeSize));
            }
            ofRows.emplace_back(shape.begin() + (shape.size() > 1 ? 1 : 0), shape.end());
        }
    } catch (const InputError& error) {
        return {name + ": " + error.what()};
    }
    try {
        std::ignore = inference::Model::withRowShapes(onnx, name, ofRows);
    } catch (const InputError&) {
        try {
            std::ignore = inference::Model::withWholeShapes(onnx, name, whole);
        } catch (const InputError& error) {
            const std::string tried =
                fmt::format(". Its free axes were tried with a size of {}, and others may run", kFreeSize);
            return {error.what() + (guesses ? tried : ""), !guesses};
        }
    }
    return {};
}

}  // namespace

bool isModelFile(const std::filesystem::path& file) {
    return db::lowerCase(file.extension().string()) == ".onnx";
}

Report inspectModel(const std::filesystem::path& file) {
    const std::string onnx = db::readModelFile(file);
    const inference::Survey survey = inference::surveyOf(onnx);
    const std::vector<std::string_view> known = inference::operatorNames();
    Report::Rows operators;
    std::vector<std::string> unsupported;
    for (const auto& [name, nodes] : survey.operators) {
        const bool isKnown = std::ranges::binary_search(known, name);
        operators.emplace_back().add("operator", name).add("nodes", nodes).add("supported", isKnown);
        unsupported.insert(unsupported.end(), isKnown ? 0 : 1, name);
    }
    const LoadProblem problem = problemOf(onnx, file.string());
    Report report;
    report.add("file", file.string()).add("format", "onnx").add("truncated", false);
    report.add("producer", survey.producer).add("opset", survey.opset).add("weights", survey.weights);
    report.add("runs", problem.isCertain ? std::optional(problem.text.empty()) : std::nullopt)
        .add("unsupported", unsupported);
    report.addRows("inputs", rowsOfPorts(survey.inputs, "input"));
    report.addRows("outputs", rowsOfPorts(survey.outputs, "output"));
    report.addRows("operators", operators);
    if (!problem.text.empty()) {
        report.add("problem", problem.text);
    }
    if (!problem.text.empty() && problem.isCertain) {
        report.fail(problem.text);
    }
    return report;
}

}  // namespace beambench::bench
