// Finds the points at which straight tracks meet, on a GPU if there is one.
//
// The tracks come from two collisions that this program makes up, so the output is:
//
//     30 lines meet at x = 0.100, y = -0.200, z = 12.500 mm
//     20 lines meet at x = 0.100, y = -0.200, z = -40.000 mm

#include <beambench/vertex.hpp>

#include <cmath>
#include <exception>
#include <iomanip>
#include <iostream>
#include <numbers>
#include <vector>

namespace {

namespace vertex = beambench::vertex;

/// Adds tracks that leave the point (0.1, -0.2, z) in different directions. Lengths are in mm.
void addCollision(float z, int tracks, std::vector<vertex::Line>& lines) {
    for (int i = 0; i < tracks; ++i) {
        const float share = static_cast<float>(i) / static_cast<float>(tracks);
        const float dx = std::cos(2 * std::numbers::pi_v<float> * share);
        const float dy = std::sin(2 * std::numbers::pi_v<float> * share);
        const float dz = share - 0.5F;
        // A line may be given by any of its points. This one is where it crosses a detector layer 30 mm out.
        lines.push_back(
            {.x = 0.1F + (30 * dx), .y = -0.2F + (30 * dy), .z = z + (30 * dz), .dx = dx, .dy = dy, .dz = dz});
    }
}

}  // namespace

int main() try {
    std::vector<vertex::Line> lines;
    addCollision(12.5F, 30, lines);
    addCollision(-40, 20, lines);

    // The beam's position need only be roughly right. vertex::findBeam can work it out from the lines.
    const auto engine = vertex::makeEngine();
    const vertex::Result result = engine->find(lines, {.x = 0, .y = 0});

    std::cout << "on " << engine->device() << '\n' << std::fixed << std::setprecision(3);
    for (const vertex::Vertex& found : result.vertices) {
        std::cout << found.lines << " lines meet at x = " << found.x << ", y = " << found.y << ", z = " << found.z
                  << " mm\n";
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
