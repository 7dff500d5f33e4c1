// Before 1.26, SDK 1 let one server be connected again and again, and one stateless transport take every request.
// SDK 2 throws. `entry` gives each connection its own, so the move cannot be taken without it.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { indexOf } from '../../src/analysis/syntax/file-index.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import {
  calledName,
  contains,
  enclosingFunction,
  receiverOf,
  rootOf,
  unwrap,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { ANY_SERVER, isSdk, sdkValues } from '../../src/model/sdk.js';
import type { Migration } from './migration.js';
import { hasSdkBefore } from './versions.js';

export function sharesAcrossRequests({ model, flow, home, files }: Migration): boolean {
  if (!hasSdkBefore(model, home, '1.26.0')) return false;
  const calls = files.filter(({ fileName }) => !model.sources.isTest(fileName)).flatMap((file) => indexOf(file).calls);
  return calls.some((call) => {
    const receiver = receiverOf(call);
    const isShared =
      calledName(call) === 'connect'
        ? isSdk(flow, receiver, ANY_SERVER) && isSdk(flow, call.arguments?.[0], /(?:HTTP|SSE)ServerTransport\(\)$/)
        : calledName(call) === 'handleRequest' && receiver && isStateless(flow, receiver);
    return isShared && outlivesCall(receiver!, call);
  });
}

function isStateless(flow: Flow, transport: ts.Node): boolean {
  return sdkValues(flow, transport, /StreamableHTTPServerTransport\(\)$/).some(({ site }) => {
    const options = site && ts.isNewExpression(site) ? site.arguments?.[0] : undefined;
    return !options || flow.members(options, 'sessionIdGenerator').length === 0;
  });
}

/** Anything but what the same function has just made, or had made. */
function outlivesCall(receiver: ts.Node, call: ts.Node): boolean {
  const fn = enclosingFunction(call);
  const root = rootOf(receiver);
  if (!fn || ts.isCallExpression(unwrap(root)) || ts.isNewExpression(root)) return false;
  const declaration = bindingOf(root)?.declaration;
  return !declaration || ts.isParameter(declaration) || !contains(fn, declaration);
}
