#pragma once

// Every Feynman diagram of a process: trees of gluons, attached one after another to the line of the top.

#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/amplitude/reference/helicity.hpp"

namespace beambench::amplitude::reference {

/// One event in one helicity state.
struct Externals {
    FourMomentum top;
    FourMomentum antitop;
    std::vector<FourMomentum> gluons;  ///< all outgoing
    Wave topWave;
    Wave antitopWave;
    std::vector<Wave> polarisations;
};

/// `helicities` has a bit for each particle, set for a positive helicity. The highest bit is the first particle's.
[[nodiscard]] Externals externalsOf(std::span<const Momentum> event, Real mass, unsigned helicities);

class Diagrams {
public:
    explicit Diagrams(const Config& config);

    /// Gluons count from 1, and brackets are their vertices. "3 (12)" is the top, gluon 3, the gluon that joins 1
    /// and 2, and the antitop. Those of gg_ttg are in the order of MadGraph and of the AI Engine's paper.
    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
    /// The colour flows, in ascending order. "312" is (T^3 T^1 T^2)_ij.
    [[nodiscard]] const std::vector<std::string>& flows() const { return flows_; }

    /// Each flow's amplitude without the couplings, from all diagrams or from those at the given places in
    /// names().
    [[nodiscard]] std::vector<Number> amplitudes(const Externals& externals,
                                                 std::span<const std::size_t> only = {}) const;
    [[nodiscard]] Real sumOverColours(std::span<const Number> amplitudes) const;

private:
    /// A sum of products of colour matrices.
    using Colour = std::map<std::string, int>;

    /// A part of a diagram with one leg off shell. A four-gluon vertex gives three of one name.
    struct Branch {
        std::string name;
        unsigned gluons = 0;  ///< the gluons that it contains, a bit for each
        Colour colour;
        /// Its parts: for a tree, two or three smaller trees; for a quark line, a tree and the line before it.
        std::vector<std::size_t> from;
        /// For a whole diagram, `colour` with each word's place in flows().
        std::vector<std::pair<std::size_t, int>> flows;
    };

    void growTrees(unsigned set);
    void growLines(unsigned set);
    [[nodiscard]] Wave treeWave(const Branch& tree, const Externals& externals, std::span<const Wave> trees) const;

    Real mass_;
    Real width_;
    unsigned all_;
    std::vector<Branch> trees_;
    std::vector<Branch>
        lines_;  ///< from the antitop, which is the first; those with all gluons are whole diagrams
    std::vector<std::string> names_;
    std::vector<std::string> flows_;
    std::vector<Real> colourMatrix_;
};

}  // namespace beambench::amplitude::reference
