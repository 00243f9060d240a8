# Runs worker.js in Cloudflare's runtime on your own machine: npx workerd serve config.capnp
using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  services = [
    (name = "main", worker = .worker),
    (name = "internet", network = (allow = ["public"], tlsOptions = (trustBrowserCas = true))),
  ],
  sockets = [(name = "http", address = "127.0.0.1:8790", http = (), service = "main")],
);

const worker :Workerd.Worker = (
  compatibilityDate = "2025-01-01",
  bindings = [(name = "RPC", fromEnvironment = "RPC")],
  # workerd does no bundling, so each of the package's modules is named.
  modules = [
    (name = "main.js", esModule = embed "worker.js"),
    (name = "sealbook", esModule = embed "node_modules/sealbook/sealbook.js"),
    (name = "sealbook/sealbook.wasm", wasm = embed "node_modules/sealbook/sealbook.wasm"),
    (name = "build.js", esModule = embed "node_modules/sealbook/build.js"),
    (name = "engine.js", esModule = embed "node_modules/sealbook/engine.js"),
    (name = "io.js", esModule = embed "node_modules/sealbook/io.js"),
    (name = "jobs.js", esModule = embed "node_modules/sealbook/jobs.js"),
    (name = "module.js", esModule = embed "node_modules/sealbook/module.js"),
    (name = "program.js", esModule = embed "node_modules/sealbook/program.js"),
    (name = "thread.js", esModule = embed "node_modules/sealbook/thread.js"),
    (name = "wasm_exec.js", esModule = embed "node_modules/sealbook/wasm_exec.js"),
  ],
);
