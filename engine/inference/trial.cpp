#include "engine/inference/trial.hpp"

#include <algorithm>
#include <random>

#include "engine/inference/backends.hpp"

namespace beambench::inference {

Columns randomRows(const std::vector<Port>& inputs, std::size_t rows) {
    std::minstd_rand random;
    Columns columns;
    for (const Port& port : inputs) {
        std::ranges::generate(columns.emplace_back(rows * port.size()),
                              [&] { return (4.0 * static_cast<double>(random()) / std::minstd_rand::max()) - 2; });
    }
    return columns;
}

Columns resultsOf(Program program, const Columns& inputs, std::size_t rows) {
    const auto storage = [](const Port& port) { return port.wide ? Storage::Double : Storage::Float; };
    std::vector<Buffer> memory;
    const auto allocate = [&](std::size_t bytes) {
        return memory.emplace_back(allocateBuffer(Backend::Cpu, bytes + kAlignment)).as<std::byte>();
    };
    std::vector<const void*> from;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const std::size_t count = rows * program.inputs[i].size();
        const Sink own{allocate(count * sizeof(double)), storage(program.inputs[i])};
        convert(sourceOf(inputs[i]), own, count);
        from.push_back(own.first);
    }
    const std::vector<Port> outputs = program.outputs;
    std::vector<void*> to;
    Columns results;
    for (const Port& port : outputs) {
        to.push_back(allocate(results.emplace_back(rows * port.size()).size() * sizeof(double)));
    }
    const auto engine = makeCpuEngine(std::move(program), {.doubles = true});
    const std::size_t scratch = engine->scratchBytes(rows);
    engine->run({rows, from, to, {allocate(scratch), scratch}});
    for (std::size_t i = 0; i < to.size(); ++i) {
        convert({static_cast<const std::byte*>(to[i]), storage(outputs[i])}, sinkOf(results[i]),
                results[i].size());
    }
    return results;
}

double largestOf(std::span<const double> numbers) {
    double most = 0;
    for (const double number : numbers) {
        most = std::isfinite(number) ? std::max(most, std::abs(number)) : most;
    }
    return most;
}

double differenceOf(Columns found, const Columns& expected) {
    double worst = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
        std::ranges::transform(found[i], expected[i], found[i].begin(), std::minus());
        const double scale = largestOf(expected[i]);
        worst = std::max(worst, scale > 0 ? largestOf(found[i]) / scale : largestOf(found[i]));
    }
    return worst;
}

}  // namespace beambench::inference
