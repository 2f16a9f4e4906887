// Reads Les Houches event files, versions 1 to 3. What generators write only looks like XML, and an XML parser
// would refuse it.

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "db/events/event_file.hpp"
#include "db/io/text_stream.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

constexpr int kMaxParticles = 10000;
constexpr int kTop = 6;
constexpr int kGluon = 21;

/// Thrown to give up on one event; the next is still read.
class MalformedEvent : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct Particle {
    int id;
    int status;
    int mother;  ///< the mother particle's number, from 1; 0 for none
    amplitude::Momentum momentum;
    double mass;

    [[nodiscard]] bool isIncoming() const { return status == -1; }
    [[nodiscard]] bool isOutgoing() const { return status == 1 || status == 2; }
};

/// Reads the card that MadGraph and others put before the events.
LheModel readLheHeader(const std::filesystem::path& path) {
    TextStream text(path);
    SlhaCard card;
    while (const std::size_t bytes = card.takeLine(text.ahead())) {
        text.skip(bytes);
    }
    return card.model();
}

/// Finds the event's process and orders its momenta. A top counts whether or not it decays, and its decay products
/// do not.
void identify(const std::vector<Particle>& particles, FileEvent& event) {
    std::array<double, 2> topMasses{};
    std::array<std::size_t, 4> next{0, 2, 3, 4};
    constexpr std::array<std::size_t, 4> kEnd{2, 3, 4, particlesOf(amplitude::kAllProcesses.back())};
    for (const Particle& p : particles) {
        const bool fromDecay = p.mother > 0 && particles[static_cast<std::size_t>(p.mother - 1)].isOutgoing();
        if (!p.isIncoming() && (!p.isOutgoing() || fromDecay)) {
            continue;
        }
        const std::array fits{p.isIncoming() && p.id == kGluon, p.isOutgoing() && p.id == kTop,
                              p.isOutgoing() && p.id == -kTop, p.status == 1 && p.id == kGluon};
        const auto kind = static_cast<std::size_t>(std::ranges::find(fits, true) - fits.begin());
        if (kind == fits.size() || next.at(kind) == kEnd.at(kind)) {
            return;
        }
        event.momenta.at(next.at(kind)++) = p.momentum;
        if (kind == 1 || kind == 2) {
            topMasses.at(kind - 1) = p.mass;
        }
    }
    if (std::equal(next.begin(), next.begin() + 3, kEnd.begin())) {
        event.process = static_cast<amplitude::Process>(next[3] - 4);
        event.topMasses = topMasses;
    }
}

bool isBlank(char c) {
    return c == ' ' || c == '\t';
}

class LheFile final : public EventFile {
public:
    explicit LheFile(const std::filesystem::path& path) : text_(path) {}

    bool next(FileEvent& event) override {
        try {
            if (findEvent() && readEvent(event)) {
                return true;
            }
        } catch (const MalformedEvent& fault) {
            event = {.line = line_, .fault = fault.what()};
            return true;
        }
        if (const std::string& fault = text_.stream().fault(); !closed_ || !fault.empty()) {
            cut_ = fmt::format("at line {}, {}", text_.line(),
                               fault.empty() ? "it ends without </LesHouchesEvents>" : fault);
        }
        return false;
    }

    [[nodiscard]] LheModel model() const override {
        constexpr int kEnoughEvents = 1000;
        const std::filesystem::path& path = text_.stream().file().path();
        LheModel model = readLheHeader(path);
        LheFile again(path);
        FileEvent event;
        for (int i = 0; i < kEnoughEvents && again.next(event); ++i) {
            for (const Particle& p : again.particles_) {
                if (event.fault.empty() && (p.id == kTop || p.id == -kTop) && p.mass > 0) {
                    model.topMasses.push_back(p.mass);
                }
            }
        }
        return model;
    }

    [[nodiscard]] std::string cut() const override { return cut_; }

private:
    bool skipPast(std::string_view mark) {
        for (std::string_view rest = text_.ahead(); rest.size() >= mark.size(); rest = text_.ahead()) {
            const std::size_t at = rest.find(mark);
            text_.skip(at == std::string_view::npos ? rest.size() - mark.size() + 1 : at + mark.size());
            if (at != std::string_view::npos) {
                return true;
            }
        }
        return false;
    }

    /// Moves to the next event. The text <event> in a header or a comment starts none.
    bool findEvent() {
        while (skipPast("<")) {
            const std::string_view rest = text_.ahead();
            const std::string_view name = rest.substr(0, rest.substr(0, 32).find_first_of("> \t\r\n"));
            if (name == "event") {
                closed_ = false;
                inEvent_ = true;
                return skipPast(">");
            }
            if (name == "/event" && !std::exchange(inEvent_, false)) {
                line_ = text_.line();
                throw MalformedEvent("an event ends here that has no <event> at its start");
            }
            if (name == "/LesHouchesEvents") {
                closed_ = true;
            } else if (name == "header" && !rest.substr(0, rest.find('>')).ends_with('/')) {
                skipPast("</header");
            } else if (name.starts_with("!--")) {
                skipPast("-->");
            } else if (name.starts_with("![CDATA[")) {
                skipPast("]]>");
            }
        }
        return false;
    }

    /// Splits the next line that is not empty into `words_`. Returns false if the file ends in that line.
    bool readLine(std::size_t least, std::string_view what) {
        for (words_.clear(); words_.empty();) {
            const std::string_view rest = text_.ahead();
            const auto* end =
                std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r' || c == '<'; });
            line_ = text_.line();
            if (end == rest.end() && rest.size() <= TextStream::kWindowBytes) {
                return false;
            }
            for (const auto* at = std::find_if_not(rest.begin(), end, isBlank); at != end && *at != '#';) {
                const auto* after = std::find_if(at, end, isBlank);
                words_.emplace_back(at, after);
                at = std::find_if_not(after, end, isBlank);
            }
            if (end == rest.end() || *end == '<') {
                text_.skip(static_cast<std::size_t>(end - rest.begin()));
                break;
            }
            text_.skip(static_cast<std::size_t>(end - rest.begin()) + 1);
        }
        if (words_.size() < least) {
            throw MalformedEvent(fmt::format("{} needs {} numbers, and has {}", what, least, words_.size()));
        }
        return true;
    }

    template <class Number>
    [[nodiscard]] Number number(std::size_t index, std::string_view what) const {
        const std::string_view word = words_[index];
        std::optional<Number> value;
        if constexpr (std::is_integral_v<Number>) {
            value = wire::parseSigned<Number>(word);
        } else {
            value = parseLheNumber(word);
        }
        if (!value) {
            throw MalformedEvent(fmt::format("{} is '{:.40}', which is not a {}number", what, words_[index],
                                             std::is_integral_v<Number> ? "whole " : ""));
        }
        return *value;
    }

    bool readEvent(FileEvent& event) {
        if (!readLine(6, "an event's first line")) {
            return false;
        }
        const int count = number<int>(0, "the number of particles");
        if (count < 0 || count > kMaxParticles) {
            throw MalformedEvent(
                fmt::format("an event may have up to {} particles, and this has {}", kMaxParticles, count));
        }
        // Generators write 0 or -1 where they have no value.
        const auto alphaS = number<double>(5, "alpha_s");
        event = {.line = line_, .alphaS = alphaS <= 0 ? std::nullopt : std::optional(alphaS)};
        particles_.clear();
        for (int i = 0; i < count; ++i) {
            if (!readLine(11, "a particle's line")) {
                return false;
            }
            const Particle& p =
                particles_.emplace_back(Particle{number<int>(0, "the particle's code"),
                                                 number<int>(1, "its status"),
                                                 number<int>(2, "its mother"),
                                                 {number<double>(9, "E"), number<double>(6, "px"),
                                                  number<double>(7, "py"), number<double>(8, "pz")},
                                                 number<double>(10, "the mass")});
            if (p.mother > count) {
                throw MalformedEvent(
                    fmt::format("the mother is particle {}, but the event has {}", p.mother, count));
            }
        }
        identify(particles_, event);
        return true;
    }

    TextStream text_;
    std::vector<std::string_view> words_;
    std::vector<Particle> particles_;
    std::size_t line_ = 0;
    bool closed_ = false;
    bool inEvent_ = false;
    std::string cut_;
};

}  // namespace

bool looksLikeLhe(std::span<const std::byte> start) {
    const std::string_view text(reinterpret_cast<const char*>(start.data()), start.size());
    return text.find("<LesHouchesEvents") != std::string_view::npos && text.find('\0') == std::string_view::npos;
}

std::unique_ptr<EventFile> openLhe(const std::filesystem::path& path) {
    return std::make_unique<LheFile>(path);
}

}  // namespace beambench::db
