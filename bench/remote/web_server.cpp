#include "bench/remote/web_server.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <microhttpd.h>
#include <sys/socket.h>

#include <deque>

#include "beambench/errors.hpp"
#include "bench/net/socket.hpp"
#include "bench/remote/pages.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {
namespace {

struct Page {
    unsigned status = MHD_HTTP_OK;
    const char* type = "text/plain; charset=utf-8";
    std::string body;
    bool refreshes = false;
};

Page replyTo(std::string_view method, std::string_view path, const Bench& bench) {
    if (method != "GET" && method != "HEAD") {
        return {.status = MHD_HTTP_METHOD_NOT_ALLOWED,
                .body = "This server is read-only: it takes GET and HEAD.\n"};
    }
    if (path == "/metrics") {
        return {.type = "text/plain; version=0.0.4; charset=utf-8", .body = metricsPage(bench.snapshot())};
    }
    if (path == "/") {
        return {.type = "text/html; charset=utf-8", .body = statusPage(bench.snapshot()), .refreshes = true};
    }
    return {.status = MHD_HTTP_NOT_FOUND, .body = "This server has only the pages / and /metrics.\n"};
}

/// The library sends the page later, as fast as the client takes it.
MHD_Result queuePage(MHD_Connection* connection, Page page) {
    const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> response(
        MHD_create_response_from_buffer(page.body.size(), page.body.data(), MHD_RESPMEM_MUST_COPY),
        MHD_destroy_response);
    const auto add = [&](const char* header, const char* value) {
        return MHD_add_response_header(response.get(), header, value) == MHD_YES;
    };
    const bool isReady = response && add("Content-Type", page.type) && add("Cache-Control", "no-store") &&
                         add("Connection", "close") && (!page.refreshes || add("Refresh", "5"));
    return isReady ? MHD_queue_response(connection, page.status, response.get()) : MHD_NO;
}

}  // namespace

class WebServer::Daemon {
public:
    Daemon(const Bench& bench, const ip::Endpoint& where) : bench_(bench) {
        constexpr unsigned kIdleSeconds = 30;
        // A client that was dropped still counts until the library has closed its socket.
        constexpr unsigned kMostSockets = kMostClients + 32;
        sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(where.port)};
        if (inet_pton(AF_INET, where.host.c_str(), &address.sin_addr) == 1) {
            // NOLINTNEXTLINE(*-vararg): the library takes its options as variadic arguments
            handle_.reset(MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, where.port, nullptr,
                                           nullptr, answer, this, MHD_OPTION_SOCK_ADDR, &address,
                                           MHD_OPTION_CONNECTION_LIMIT, kMostSockets,
                                           MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds,
                                           MHD_OPTION_NOTIFY_CONNECTION, trackClient, this, MHD_OPTION_END));
        }
        if (!handle_) {
            throw DeviceError(fmt::format(
                "network.http: cannot listen at {}: the port is taken, or the address is not this host's",
                where.text()));
        }
    }

private:
    static MHD_Result answer(void* self, MHD_Connection* connection, const char* path, const char* method,
                             const char* /*version*/, const char* /*upload*/, std::size_t* /*uploadBytes*/,
                             void** /*state*/) {
        try {
            return queuePage(connection, replyTo(method, path, static_cast<Daemon*>(self)->bench_));
        } catch (const std::exception& error) {
            return queuePage(connection, {.status = MHD_HTTP_INTERNAL_SERVER_ERROR, .body = error.what()});
        }
    }

    static void trackClient(void* self, MHD_Connection* connection, void** /*state*/,
                            MHD_ConnectionNotificationCode event) {
        std::deque<MHD_Connection*>& clients = static_cast<Daemon*>(self)->clients_;
        if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
            std::erase(clients, connection);
            return;
        }
        clients.push_back(connection);
        if (clients.size() > kMostClients) {
            // NOLINTNEXTLINE(*-vararg)
            const MHD_ConnectionInfo* oldest =
                MHD_get_connection_info(clients.front(), MHD_CONNECTION_INFO_CONNECTION_FD);
            shutdown(oldest->connect_fd, SHUT_RDWR);
            clients.pop_front();
        }
    }

    const Bench& bench_;
    std::deque<MHD_Connection*> clients_;  ///< oldest first; only the library's thread uses it
    std::unique_ptr<MHD_Daemon, decltype(&MHD_stop_daemon)> handle_{nullptr, MHD_stop_daemon};
};

WebServer::WebServer(const Bench& bench, const std::string& address) {
    constexpr std::uint16_t kUsualPort = 9570;
    const ip::Endpoint where = net::resolve("network.http", address, kUsualPort);
    daemon_ = std::make_unique<Daemon>(bench, where);
    logInfo(fmt::format("the status is at http://{0}/, and the counters at http://{0}/metrics", where.text()));
}

WebServer::~WebServer() = default;

}  // namespace beambench::bench
