#include "engine/amplitude/reference/diagrams.hpp"

#include <algorithm>
#include <bit>

namespace beambench::amplitude::reference {
namespace {

using Colour = std::map<std::string, int>;

constexpr std::array<std::string_view, 16> kPaperOrder{
    "((12)3)", "3 (12)", "(12) 3", "1 3 2",   "1 (23)", "1 2 3", "2 3 1",   "(23) 1",
    "3 2 1",   "2 (13)", "(13) 2", "((13)2)", "2 1 3",  "3 1 2", "(1(23))", "(123)"};

Colour times(const Colour& a, const Colour& b) {
    Colour product;
    for (const auto& [left, leftSign] : a) {
        for (const auto& [right, rightSign] : b) {
            product[left + right] += leftSign * rightSign;
        }
    }
    return product;
}

Colour commutator(const Colour& a, const Colour& b) {
    Colour difference = times(a, b);
    for (const auto& [word, sign] : times(b, a)) {
        difference[word] -= sign;
    }
    return difference;
}

using Matrix = std::array<std::complex<double>, 9>;

/// The generators of SU(3): half of the Gell-Mann matrices.
std::vector<Matrix> generators() {
    std::vector<Matrix> all;
    for (const auto& [upper, lower] : {std::pair{1U, 3U}, {2U, 6U}, {5U, 7U}}) {
        for (const std::complex<double> entry : {std::complex(0.5, 0.0), std::complex(0.0, -0.5)}) {
            all.emplace_back().at(upper) = entry;
            all.back().at(lower) = std::conj(entry);
        }
    }
    const double eighth = 1 / std::sqrt(12.0);
    all.push_back({0.5, 0, 0, 0, -0.5, 0, 0, 0, 0});
    all.push_back({eighth, 0, 0, 0, eighth, 0, 0, 0, -2 * eighth});
    return all;
}

Matrix multiply(const Matrix& a, const Matrix& b) {
    Matrix product{};
    for (std::size_t i = 0; i < 27; ++i) {
        product[i / 3] += a[(i / 9 * 3) + (i % 3)] * b[(i % 3 * 3) + (i / 3 % 3)];
    }
    return product;
}

/// The products of this many generators. The digits of an index, in base 8, are their colours.
std::vector<Matrix> productsOfGenerators(std::size_t count) {
    std::vector<Matrix> products{{1, 0, 0, 0, 1, 0, 0, 0, 1}};
    const std::vector<Matrix> t = generators();
    for (; count > 0; --count) {
        std::vector<Matrix> longer;
        for (std::size_t i = 0; i < 8 * products.size(); ++i) {
            longer.push_back(multiply(products[i / 8], t[i % 8]));
        }
        products = std::move(longer);
    }
    return products;
}

/// Tr(a b^dagger), summed over all colours of the gluons, where a is the flow "123..." and b is `flow`.
Real traceWithFirst(const std::string& flow, const std::vector<Matrix>& products) {
    double sum = 0;
    for (std::size_t colours = 0; colours < products.size(); ++colours) {
        std::size_t reordered = 0;
        for (const char gluon : flow) {
            reordered =
                (8 * reordered) + (colours >> (3 * (flow.size() - static_cast<std::size_t>(gluon - '0'))) & 7);
        }
        for (std::size_t entry = 0; entry < 9; ++entry) {
            sum += (products[colours][entry] * std::conj(products[reordered][entry])).real();
        }
    }
    // The trace is a whole multiple of 6^-gluons.
    const Real unit = std::pow(Real{6}, flow.size());
    return std::round(sum * unit) / unit;
}

/// Tr(a b^dagger) for each pair of flows. Renaming the gluons does not change it, so a can be made the first flow.
std::vector<Real> colourMatrixOf(const std::vector<std::string>& flows) {
    const std::vector<Matrix> products = productsOfGenerators(flows.front().size());
    std::map<std::string, Real> withFirst;
    for (const std::string& flow : flows) {
        withFirst[flow] = traceWithFirst(flow, products);
    }
    std::vector<Real> matrix;
    for (const std::string& a : flows) {
        for (std::string b : flows) {
            std::ranges::transform(b, b.begin(), [&](char gluon) { return flows.front()[a.find(gluon)]; });
            matrix.push_back(withFirst.at(b));
        }
    }
    return matrix;
}

FourMomentum momentumOf(unsigned set, const Externals& externals) {
    FourMomentum sum{};
    for (std::size_t gluon = 0; gluon < externals.gluons.size(); ++gluon) {
        sum = (set >> gluon & 1U) != 0 ? sum + externals.gluons[gluon] : sum;
    }
    return sum;
}

bool comesFirst(unsigned a, unsigned b) {
    return std::countr_zero(a) < std::countr_zero(b);
}

}  // namespace

Externals externalsOf(std::span<const Momentum> event, Real mass, unsigned helicities) {
    const auto helicity = [&](std::size_t p) { return (helicities >> (event.size() - 1 - p) & 1U) != 0 ? 1 : -1; };
    Externals e{.top = onShell(event[2], mass), .antitop = onShell(event[3], mass)};
    e.topWave = outgoingQuark(e.top, mass, helicity(2));
    e.antitopWave = outgoingAntiquark(e.antitop, mass, helicity(3));
    for (std::size_t p = 0; p < event.size(); p += p == 1 ? 3 : 1) {
        const FourMomentum k = onShell(event[p], 0);
        e.gluons.push_back(p < 2 ? Real{-1} * k : k);
        e.polarisations.push_back(polarisation(k, p < 2 ? helicity(p) : -helicity(p)));
    }
    return e;
}

Diagrams::Diagrams(const Config& config)
    : mass_(config.topMass),
      width_(config.topWidth),
      all_((1U << (particlesOf(config.process) - 2)) - 1),
      lines_{{.colour = {{"", 1}}}} {
    for (unsigned set = 1; set <= all_; ++set) {
        growTrees(set);
        growLines(set);
    }
    for (const Branch& line : lines_) {
        if (line.gluons == all_ && std::ranges::count(names_, line.name) == 0) {
            names_.push_back(line.name);
        }
    }
    if (config.process == Process::GgTtg) {
        std::ranges::sort(names_, {},
                          [](const std::string& name) { return std::ranges::find(kPaperOrder, name); });
    }
    std::string flow = std::string("12345").substr(0, particlesOf(config.process) - 2);
    do {
        flows_.push_back(flow);
    } while (std::ranges::next_permutation(flow).found);
    colourMatrix_ = colourMatrixOf(flows_);
    for (Branch& line : lines_) {
        for (const auto& [word, sign] : line.gluons == all_ ? line.colour : Colour()) {
            line.flows.emplace_back(std::ranges::lower_bound(flows_, word) - flows_.begin(), sign);
        }
    }
}

void Diagrams::growTrees(unsigned set) {
    if (std::has_single_bit(set)) {
        const std::string name = std::to_string(std::countr_zero(set) + 1);
        trees_.push_back({name, set, {{name, 1}}});
        return;
    }
    const std::vector<Branch> smaller = trees_;
    for (std::size_t i = 0; i < smaller.size() * smaller.size(); ++i) {
        const std::size_t first = i / smaller.size();
        const std::size_t second = i % smaller.size();
        const Branch& a = smaller[first];
        const Branch& b = smaller[second];
        if ((a.gluons & b.gluons) != 0 || !comesFirst(a.gluons, b.gluons) || ((a.gluons | b.gluons) & ~set) != 0) {
            continue;
        }
        if (a.gluons + b.gluons == set) {
            trees_.push_back({"(" + a.name + b.name + ")", set, commutator(a.colour, b.colour), {first, second}});
        }
        for (std::size_t third = 0; third < smaller.size(); ++third) {
            const Branch& c = smaller[third];
            if (c.gluons != set - a.gluons - b.gluons || !comesFirst(b.gluons, c.gluons)) {
                continue;
            }
            for (const auto& [x, y, z] :
                 {std::tuple{first, second, third}, {second, third, first}, {third, first, second}}) {
                trees_.push_back({"(" + a.name + b.name + c.name + ")",
                                  set,
                                  commutator(smaller[x].colour, commutator(smaller[y].colour, smaller[z].colour)),
                                  {x, y, z}});
            }
        }
    }
}

void Diagrams::growLines(unsigned set) {
    const std::vector<Branch> shorter = lines_;
    for (std::size_t t = 0; t < trees_.size(); ++t) {
        for (std::size_t l = 0; l < shorter.size(); ++l) {
            const Branch& tree = trees_[t];
            const Branch& line = shorter[l];
            if ((tree.gluons & line.gluons) == 0 && tree.gluons + line.gluons == set) {
                lines_.push_back({l == 0 ? tree.name : tree.name + " " + line.name,
                                  set,
                                  times(tree.colour, line.colour),
                                  {t, l}});
            }
        }
    }
}

Wave Diagrams::treeWave(const Branch& tree, const Externals& externals, std::span<const Wave> trees) const {
    const std::vector<std::size_t>& from = tree.from;
    if (from.empty()) {
        return externals.polarisations[static_cast<std::size_t>(std::countr_zero(tree.gluons))];
    }
    const Wave vertex = from.size() == 3
                            ? fourGluonVertex(trees[from[0]], trees[from[1]], trees[from[2]])
                            : threeGluonVertex(trees[from[0]], momentumOf(trees_[from[0]].gluons, externals),
                                               trees[from[1]], momentumOf(trees_[from[1]].gluons, externals));
    const FourMomentum k =
        tree.gluons == all_ ? externals.top + externals.antitop : momentumOf(tree.gluons, externals);
    return Number(1 / dot(k, k)) * vertex;
}

std::vector<Number> Diagrams::amplitudes(const Externals& externals, std::span<const std::size_t> only) const {
    std::vector<Wave> trees;
    trees.reserve(trees_.size());
    for (const Branch& tree : trees_) {
        trees.push_back(treeWave(tree, externals, trees));
    }
    std::vector<Wave> lines{externals.antitopWave};
    std::vector<Number> sums(flows_.size());
    for (const Branch& line : std::span(lines_).subspan(1)) {
        const Wave& gluon = trees[line.from[0]];
        const Wave before = lines[line.from[1]];
        if (line.gluons != all_) {
            // The momentum is summed from the end of the line with fewer gluons, or a soft gluon would be lost in
            // the rounding of the others.
            const FourMomentum q = std::popcount(line.gluons) > std::popcount(all_ - line.gluons)
                                       ? externals.top + momentumOf(all_ - line.gluons, externals)
                                       : Real{-1} * (externals.antitop + momentumOf(line.gluons, externals));
            lines.push_back(quarkPropagator(q, mass_, width_, slash(gluon, before)));
        } else if (only.empty() ||
                   std::ranges::any_of(only, [&](std::size_t d) { return names_.at(d) == line.name; })) {
            const Number amplitude = quarkVertex(externals.topWave, gluon, before);
            for (const auto& [flow, sign] : line.flows) {
                sums[flow] += Real(sign) * amplitude;
            }
        }
    }
    return sums;
}

Real Diagrams::sumOverColours(std::span<const Number> amplitudes) const {
    Real sum = 0;
    for (std::size_t row = 0; row < flows_.size(); ++row) {
        for (std::size_t column = 0; column < flows_.size(); ++column) {
            const Number& a = amplitudes[row];
            const Number& b = amplitudes[column];
            sum += colourMatrix_[(row * flows_.size()) + column] * ((a.real() * b.real()) + (a.imag() * b.imag()));
        }
    }
    return sum;
}

}  // namespace beambench::amplitude::reference
