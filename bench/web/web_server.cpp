#include "bench/web/web_server.hpp"

#include <civetweb.h>
#include <fmt/core.h>

#include <array>

#include "beambench/errors.hpp"
#include "bench/log.hpp"
#include "bench/net/socket.hpp"
#include "bench/web/pages.hpp"

namespace beambench::bench {
namespace {

struct Page {
    int status = 200;
    const char* headers = "Content-Type: text/plain; charset=utf-8\r\n";
    std::string body;
};

Page replyTo(std::string_view method, std::string_view path, const Bench& bench) {
    if (method != "GET" && method != "HEAD") {
        return {.status = 405, .body = "This page only shows.\n"};
    }
    if (path == "/metrics") {
        return {200, "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n", metricsPage(bench.snapshot())};
    }
    if (path == "/") {
        return {200, "Content-Type: text/html; charset=utf-8\r\nRefresh: 5\r\n", statusPage(bench.snapshot())};
    }
    return {.status = 404, .body = "There are only / and /metrics.\n"};
}

int answer(mg_connection* connection, const Bench& bench) {
    const mg_request_info& request = *mg_get_request_info(connection);
    Page reply;
    try {
        reply = replyTo(request.request_method, request.local_uri != nullptr ? request.local_uri : "", bench);
    } catch (const std::exception& error) {
        reply = {.status = 500, .body = error.what()};
    }
    const std::string text = fmt::format(
        "HTTP/1.1 {} {}\r\n{}Content-Length: {}\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n{}",
        reply.status, mg_get_response_code_text(connection, reply.status), reply.headers, reply.body.size(),
        std::string_view(request.request_method) == "HEAD" ? "" : reply.body);
    mg_write(connection, text.data(), text.size());
    return reply.status;
}

}  // namespace

WebServer::WebServer(const Bench& bench, const std::string& address) : bench_(bench) {
    constexpr std::uint16_t kUsualPort = 9570;
    const std::string where = net::resolve("network.http", address, kUsualPort).text();
    std::array<const char*, 7> options{"listening_ports",    where.c_str(), "num_threads", "2",
                                       "request_timeout_ms", "5000"};
    mg_callbacks callbacks{};
    callbacks.begin_request = [](mg_connection* connection) {
        return answer(connection, static_cast<WebServer*>(mg_get_request_info(connection)->user_data)->bench_);
    };
    mg_init_library(0);
    context_ = mg_start(&callbacks, this, options.data());
    if (context_ == nullptr) {
        throw DeviceError(fmt::format(
            "network.http: cannot listen at {}: the port is taken, or the address is not this host's", where));
    }
    logInfo(fmt::format("the status is at http://{0}/, and the counters at http://{0}/metrics", where));
}

WebServer::~WebServer() {
    mg_stop(context_);
}

}  // namespace beambench::bench
