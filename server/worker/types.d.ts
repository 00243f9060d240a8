// Cloudflare imports a wasm file as a compiled module.
declare module "*.wasm" {
  const module: WebAssembly.Module;
  export default module;
}

// `make worker` copies this from the Go toolchain.
declare module "*/wasm_exec.js";
