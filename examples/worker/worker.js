// POST a proof, and get its report. RPC, if it is set, replaces the built-in one.
import { load } from "sealbook";
import module from "sealbook/sealbook.wasm";

const sealbook = await load({ module });

export default {
  async fetch(request, env) {
    try {
      return Response.json(await sealbook.verify(await request.arrayBuffer(), { rpc: env.RPC ? [env.RPC] : [] }));
    } catch (error) {
      if (error.name === "InputError") return new Response(error.message, { status: 400 });
      throw error;
    }
  },
};
