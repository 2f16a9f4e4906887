#include <fmt/format.h>

#include "db/events/event_file.hpp"
#include "db/io/text_stream.hpp"
#include "db/table.hpp"

namespace beambench::db {
namespace {

using amplitude::Process;

constexpr std::array kParticles{"g1", "g2", "t", "tbar", "g3", "g4", "g5"};
constexpr std::size_t kAlphaS = 4 * kParticles.size();
constexpr std::size_t kMe2 = kAlphaS + 1;

/// The names of the momentum columns of the particles [from, to), followed by `more`.
std::vector<std::string> columnsOf(std::size_t from, std::size_t to, const std::vector<std::string>& more = {}) {
    std::vector<std::string> columns;
    for (std::size_t p = from; p < to; ++p) {
        for (const char* component : {"E", "px", "py", "pz"}) {
            columns.push_back(fmt::format("{}_{}", component, kParticles.at(p)));
        }
    }
    columns.insert(columns.end(), more.begin(), more.end());
    return columns;
}

class PointFile final : public EventFile {
public:
    explicit PointFile(const std::filesystem::path& path)
        : table_(path, columnsOf(0, 4), columnsOf(4, kParticles.size(), {"alpha_s", "me2"})) {
        for (std::size_t column = 16; column < kAlphaS; ++column) {
            process_ = table_.has(column) ? static_cast<Process>((column / 4) - 3) : process_;
        }
        for (std::size_t column = 0; column < 4 * particlesOf(process_); ++column) {
            if (!table_.has(column)) {
                table_.text().stream().file().fail(
                    fmt::format("has columns of {}, but not {}", processName(process_), table_.name(column)));
            }
        }
    }

    bool next(FileEvent& event) override {
        if (!table_.nextOfNumbers(row_)) {
            return false;
        }
        event = {.line = row_.line, .process = process_, .me2 = table_.optionalNumber(row_, kMe2)};
        const auto cell = [&](std::size_t column) {
            const double value = table_.optionalNumber(row_, column).value_or(NAN);
            if (std::isnan(value) && event.fault.empty()) {
                event.fault = describeFault(column);
            }
            return value;
        };
        for (std::size_t p = 0; p < particlesOf(process_); ++p) {
            event.momenta.at(p) = {cell(4 * p), cell((4 * p) + 1), cell((4 * p) + 2), cell((4 * p) + 3)};
        }
        if (table_.has(kAlphaS)) {
            event.alphaS = cell(kAlphaS);
        }
        return true;
    }

    [[nodiscard]] std::optional<Process> process() const override { return process_; }

private:
    [[nodiscard]] std::string describeFault(std::size_t column) const {
        return fmt::format("{} is '{:.40}', which is not a number", table_.name(column), row_.cells[column]);
    }

    TableReader table_;
    TableReader::Row row_;
    Process process_ = Process::GgTt;
};

}  // namespace

std::unique_ptr<EventFile> openEvents(const std::filesystem::path& path) {
    if (TextStream text(path); looksLikeLhe(std::as_bytes(std::span(text.ahead().substr(0, kRecognizedBytes))))) {
        return openLhe(path);
    }
    return std::make_unique<PointFile>(path);
}

PointWriter::PointWriter(const std::filesystem::path& path, Existing existing, Process process)
    : particles_(particlesOf(process)),
      csv_(path, existing, fmt::to_string(fmt::join(columnsOf(0, particles_, {"alpha_s", "weight"}), ","))) {}

void PointWriter::write(const amplitude::Points& points) {
    for (std::size_t i = 0; i < points.alphaS.size(); ++i) {
        for (const amplitude::Momentum& p : points.momenta.subspan(i * particles_, particles_)) {
            for (const double component : {p.e, p.x, p.y, p.z}) {
                csv_.cell(component);
            }
        }
        csv_.row(points.alphaS[i], points.weights[i]);
    }
}

}  // namespace beambench::db
