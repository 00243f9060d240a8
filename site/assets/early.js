// Starts the verifier's download with the page, since on a slow line it takes longer than all the rest.

import { preload } from "../verifier/sealbook.js";

preload();
