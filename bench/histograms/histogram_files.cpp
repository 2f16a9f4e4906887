#include "bench/histograms/histogram_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "beambench/errors.hpp"
#include "bench/report/python_parts.hpp"
#include "db/export/hdf5_file.hpp"
#include "db/io/csv_writer.hpp"
#include "db/io/text_rows.hpp"
#include "db/report/page.hpp"

namespace beambench::bench {
namespace {

constexpr std::array<std::string_view, 8> kHistogramEndings{".svg", ".html", ".csv", ".json",
                                                            ".h5",  ".hdf5", ".htm", ".root"};

std::string endingOf(const HistogramFile& file) {
    return db::lowerCase(file.path.extension().string());
}

double yEdge(const SecondAxis& y, std::size_t bin) {
    return y.low + ((y.high - y.low) * static_cast<double>(bin) / y.bins);
}

/// NaN for a bin that was not fitted.
double fittedCount(const Histogram& histogram, std::size_t bin) {
    const std::optional<HistogramFit>& fit = histogram.fit;
    return fit && bin >= fit->firstBin && bin - fit->firstBin < fit->expected.size()
               ? fit->expected[bin - fit->firstBin]
               : NAN;
}

/// A row for each bin. Only the columns that some histogram needs are written.
void writeCsv(const HistogramFile& file, std::span<const Histogram> histograms) {
    const bool named = histograms.size() != 1;
    const bool withY = std::ranges::any_of(histograms, [](const Histogram& own) { return own.y.has_value(); });
    const bool withFit = std::ranges::any_of(histograms, [](const Histogram& own) { return own.fit.has_value(); });
    db::CsvWriter csv(file.path, file.existing,
                      fmt::format("{}low,high,{}counts{}", named ? "name," : "", withY ? "y_low,y_high," : "",
                                  withFit ? ",fit" : ""));
    for (const Histogram& own : histograms) {
        const SecondAxis y = own.y.value_or(SecondAxis{.low = NAN});
        for (std::size_t cell = 0; cell < own.counts.size(); ++cell) {
            if (named) {
                csv.cell(own.name);
            }
            csv.cell(own.edge(cell / y.bins));
            csv.cell(own.edge((cell / y.bins) + 1));
            if (withY) {
                csv.cell(yEdge(y, cell % y.bins));
                csv.cell(yEdge(y, (cell % y.bins) + 1));
            }
            csv.cell(own.counts[cell]);
            if (withFit) {
                csv.cell(fittedCount(own, cell));
            }
            csv.endRow();
        }
    }
    csv.commit();
}

/// Writes one histogram into a group of its name.
class Hdf5Group {
public:
    Hdf5Group(db::hdf5::File& file, std::string path) : file_(file), path_(std::move(path)) {
        file_.addGroup(path_);
    }

    void write(const Histogram& own) {
        db::hdf5::Dataset counts =
            file_.addDataset(path_ + "/counts", db::hdf5::Type::Int64, "",
                             own.y ? std::vector<std::uint64_t>{own.y->bins} : std::vector<std::uint64_t>());
        counts.append(std::as_bytes(std::span(own.counts)));
        counts.close();
        putNumbers("edges", own.bins() + 1, [&](std::size_t bin) { return own.edge(bin); });
        set("title", own.title);
        set("axis", own.axis);
        set("mean", own.mean);
        set("rms", own.rms);
        for (const auto& [name, count] : {std::pair{"entries", own.entries()},
                                          {"underflow", own.underflow},
                                          {"overflow", own.overflow},
                                          {"undefined", own.undefined}}) {
            set(name, static_cast<std::int64_t>(count));
        }
        if (const std::optional<SecondAxis>& y = own.y) {
            putNumbers("y_edges", y->bins + 1, [&](std::size_t bin) { return yEdge(*y, bin); });
            set("y_axis", y->axis);
            set("y_mean", y->mean);
            set("y_rms", y->rms);
        }
        if (own.fit) {
            writeFit(own, *own.fit);
        }
    }

private:
    void set(const std::string& name, const db::hdf5::Attribute& value) { file_.setAttribute(path_, name, value); }

    void putNumbers(const std::string& name, std::size_t count,
                    const std::function<double(std::size_t)>& numberAt) {
        std::vector<double> numbers;
        while (numbers.size() < count) {
            numbers.push_back(numberAt(numbers.size()));
        }
        db::hdf5::Dataset dataset = file_.addDataset(path_ + '/' + name, db::hdf5::Type::Double, "");
        dataset.append(std::as_bytes(std::span(numbers)));
        dataset.close();
    }

    void writeFit(const Histogram& own, const HistogramFit& fit) {
        set("fit_shape", fit.shape);
        if (!fit.failure.empty()) {
            set("fit_error", fit.failure);
            return;
        }
        putNumbers("fit", own.bins(), [&](std::size_t bin) { return fittedCount(own, bin); });
        set("fit_chi2", fit.chi2);
        set("fit_ndf", static_cast<std::int64_t>(fit.ndf));
        set("fit_p_value", fit.pValue);
        for (const HistogramFit::Value& value : fit.values) {
            set("fit_" + value.name, value.value);
            set("fit_" + value.name + "_err", value.error);
        }
    }

    db::hdf5::File& file_;
    std::string path_;
};

void writeHdf5(const HistogramFile& file, std::span<const Histogram> histograms, const std::string& source) {
    db::OutputFile output(file.path, file.existing);
    db::hdf5::File hdf5(output.draft());
    hdf5.setAttribute("/", "source", source);
    for (const Histogram& own : histograms) {
        Hdf5Group(hdf5, own.name).write(own);
    }
    hdf5.close();
    output.commit();
}

void writePage(const HistogramFile& file, std::span<const Histogram> histograms, const std::string& source) {
    db::Page page(histograms.size() == 1 ? histograms.front().title : "Histograms");
    page.addText(source);
    for (const Histogram& own : histograms) {
        page.addPlot(plotOf(own, file.logarithmic));
        if (own.fit && !own.fit->failure.empty()) {
            page.addText("The fit failed: " + own.fit->failure);
        }
    }
    page.write(file.path, file.existing);
}

}  // namespace

void requireWritable(const HistogramFile& file) {
    if (std::ranges::count(kHistogramEndings, endingOf(file)) == 0) {
        throw InputError(file.path.string() + ": the name must end in .svg, .html, .csv, .json, .h5 or .root");
    }
    if (endingOf(file) == ".root") {
        std::ignore = pythonParts(kRootWriter);
    }
    db::requireReplaceable(file.path, file.existing);
}

db::Plot plotOf(const Histogram& histogram, bool logarithmic) {
    db::Plot plot{.title = histogram.title,
                  .xLabel = histogram.axis,
                  .logY = logarithmic,
                  .wide = true,
                  .notes = histogram.summary()};
    if (const std::optional<SecondAxis>& y = histogram.y) {
        plot.yLabel = y->axis;
        plot.map = {{histogram.low, y->low},
                    {histogram.high, y->high},
                    y->bins,
                    {histogram.counts.begin(), histogram.counts.end()}};
        return plot;
    }
    plot.yLabel = fmt::format("entries per bin of {:.4g}", histogram.edge(1) - histogram.low);
    // A logarithmic axis has no 0, so empty bins are drawn a little below one entry.
    const double empty = logarithmic ? 0.5 : 0;
    db::Series steps{.style = db::Series::Style::Line, .points = {{histogram.low, empty}}};
    db::Series curve{.style = db::Series::Style::Line};
    for (std::size_t bin = 0; bin < histogram.bins(); ++bin) {
        const double count = std::max(static_cast<double>(histogram.counts[bin]), empty);
        steps.points.insert(steps.points.end(), {{histogram.edge(bin), count}, {histogram.edge(bin + 1), count}});
        const double expected = fittedCount(histogram, bin);
        curve.points.push_back(
            {(histogram.edge(bin) + histogram.edge(bin + 1)) / 2, expected >= empty ? expected : NAN});
    }
    steps.points.push_back({histogram.high, empty});
    plot.series = {steps, curve};
    return plot;
}

void writeHistograms(const HistogramFile& file, std::span<const Histogram> histograms, const std::string& source,
                     const std::string& json) {
    const std::string ending = endingOf(file);
    if (ending == ".json") {
        db::writeText(file.path, file.existing, json);
    } else if (ending == ".csv") {
        writeCsv(file, histograms);
    } else if (ending == ".svg") {
        std::vector<db::Plot> plots;
        for (const Histogram& own : histograms) {
            plots.push_back(plotOf(own, file.logarithmic));
            plots.back().notes.insert(plots.back().notes.begin(), source);
        }
        db::writeText(file.path, file.existing, db::toSvg(plots));
    } else if (ending.starts_with(".htm")) {
        writePage(file, histograms, source);
    } else if (ending == ".root") {
        db::OutputFile out(file.path, file.existing);
        const std::unique_ptr<RootFile> root = pythonParts(kRootWriter).createRootFile(out.draft());
        std::ranges::for_each(histograms, [&](const Histogram& own) { root->add(own); });
        root->close();
        out.commit();
    } else {
        writeHdf5(file, histograms, source);
    }
}

}  // namespace beambench::bench
