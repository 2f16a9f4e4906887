#pragma once

#include <string>
#include <vector>

#include "bench/support/moments.hpp"
#include "db/events/event_file.hpp"

namespace beambench::bench {

/// Explains to the user which events the engines refuse as off shell or unbalanced, and by how much they are.
class KinematicsCheck {
public:
    explicit KinematicsCheck(double topMass) : topMass_(topMass) {}

    /// Returns whether the event is on shell and balanced.
    bool add(std::uint64_t number, const db::FileEvent& event, amplitude::Process process);

    [[nodiscard]] std::uint64_t offShell() const { return offShell_; }
    [[nodiscard]] std::uint64_t unbalanced() const { return unbalanced_; }
    /// Gives one warning for each kind of fault that was seen.
    [[nodiscard]] std::vector<std::string> warnings() const;

private:
    struct Fault {
        void add(std::uint64_t number, const db::FileEvent& event, double gev);

        std::string first;
        Moments sizes;
        double least = HUGE_VAL;
        double most = -HUGE_VAL;
    };

    double topMass_;
    std::uint64_t offShell_ = 0;
    std::uint64_t unbalanced_ = 0;
    Fault tops_;
    Fault gluons_;
    Fault balance_;
};

}  // namespace beambench::bench
