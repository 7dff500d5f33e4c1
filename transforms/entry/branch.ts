// The code that serves one 2026 request: the route's own checks, then the factory and the transport's options.
import { callerOptions } from '../support/serving-options.js';
import { code } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Connection } from '../../src/model/entries/entries.js';
import { listChangesOf } from '../../src/model/notifications/list-changes.js';
import type { Model } from '../../src/model/model.js';
import { type Binding, bindingOf, freeBindings } from '../../src/analysis/syntax/scope.js';
import { isSdk } from '../../src/model/sdk.js';
import { MENTIONS_CHANGES } from '../../src/model/notifications/sends.js';
import { nameOf, receiverOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { Copier } from './copier.js';
import type { Factories } from './factories.js';
import { withoutUnused } from './lines.js';
import { requestFactory, routeRoutines } from './request-factory.js';
import { NotConverted } from './rules.js';
import { Slice, type Step } from './slice.js';

const CARRIED_OPTIONS =
  /^(?:enableDnsRebindingProtection|allowedHosts|allowedOrigins|enableJsonResponse|maxRequestBodySize)$/;

function isCarried(property: ts.ObjectLiteralElementLike): boolean {
  return (
    ts.isSpreadAssignment(property) ||
    (CARRIED_OPTIONS.test(nameOf(property) ?? '') && !/:\s*false$/.test(property.getText()))
  );
}

export class Branch {
  readonly slice: Slice;
  readonly copier: Copier;

  /** `at` is where the code will stand. */
  constructor(
    readonly model: Model,
    readonly draft: Draft,
    readonly at: ts.Node,
    private readonly connections: Connection[],
    readonly factories: Factories,
  ) {
    this.copier = new Copier(model, draft, at);
    this.slice = new Slice(model, this.copier, connections, (dispatch) => this.serveInPlaceOf(dispatch));
  }

  get connection(): Connection {
    return this.connections.find(({ call }) => call === this.slice.connect) ?? this.connections[0]!;
  }

  lines(statements: readonly Step[]): string[] {
    const { slice, copier } = this;
    const all = slice.lines(statements);
    const routines = Object.values(routeRoutines(this)).flatMap((routine) => routine?.statements ?? []);
    const needed = [
      ...slice.building,
      ...slice.hooking,
      ...this.optionNodes(),
      receiverOf(this.connection.call)!,
      ...routines,
      ...copier.arguments,
    ];
    const declared: Binding[] = [];
    const kept = withoutUnused(all, new Set(needed.flatMap((node) => [...freeBindings(node)])), declared);
    copier.declare(declared);
    return kept.map(({ text }) => text());
  }

  /** For an SSE route. The request is served inside the same `try` and `if` as the stream was, so their refusals hold. */
  linesWith(statements: readonly Step[], serve: () => string): string[] {
    this.slice.atConnect = serve;
    const lines = this.lines(statements).filter((line) => !/^return;?$/.test(line));
    if (!this.slice.connect)
      throw new NotConverted(this.connection.call, 'no way was found from the route to this call for a new client');
    return lines;
  }

  /** Without a `factory`, one is made of the code that built the server. */
  serveInPlaceOf(dispatch: ts.CallExpression, factory?: string): string {
    const given = dispatch.arguments.map((argument) => this.copier.copy(argument));
    if (!isSdk(this.model.flow, receiverOf(dispatch), /^WebStandard/))
      return this.serve([given[0]!, given[1]!, given[2] ?? 'undefined'], false, [], factory);
    const options = dispatch.arguments[1];
    const more =
      options && ts.isObjectLiteralExpression(options)
        ? options.properties.map((property) => this.copier.copy(property))
        : options
          ? [`...${given[1]}`]
          : [];
    return this.serve([given[0]!], true, more, factory);
  }

  /** `request` holds the arguments that come before the factory. */
  serve(request: string[], isWeb: boolean, more: string[] = [], factory?: string): string {
    const { model, draft, at } = this;
    const callee = isWeb
      ? draft.support(at, 'modern', 'serveModernRequest')
      : draft.support(at, 'modern-node', 'serveModern');
    const hasChanges =
      model.mentions(MENTIONS_CHANGES) ||
      model.mentions(/\bonSubscribe\b|mcp-stateless\/subscriptions/) ||
      listChangesOf(model).some(({ isRegistration }) => !isRegistration);
    const listen = hasChanges ? draft.support(at, 'subscriptions', 'listen') : undefined;
    const copied = this.optionNodes().map((node) => (ts.isExpression(node) ? '...' : '') + this.copier.copy(node));
    const options = [
      ...copied,
      ...more,
      ...callerOptions(model, draft, at, this.connection),
      ...(listen ? [listen === 'listen' ? listen : `listen: ${listen}`] : []),
    ];
    const object =
      options.join().length < 40
        ? `{ ${options.join(', ')} }`
        : code(at)`{\n  ${options.map((option) => `${option},`)}\n}`;
    return `${callee}(${[...request, factory ?? requestFactory(this), ...(options.length > 0 ? [object] : [])].join(', ')})`;
  }

  /** The Host, Origin, size and JSON settings of the strictest transport that a new client could get. */
  private optionNodes(): ts.Node[] {
    const { transports } = this.slice.transports.length > 0 ? this.slice : this.connection;
    const perTransport = transports.map((transport): ts.Node[] => {
      const options = transport.arguments?.[this.connection.kind === 'sse' ? 2 : 0];
      if (!options) return [];
      const [value, ...others] = this.model.flow.values(options);
      const isChangedLater = bindingOf(options)?.references.some((use) => use !== options);
      if (value?.kind !== 'object' || isChangedLater) return [options];
      if (others.length === 0) return value.node.properties.filter(isCarried);
      const carriesNothing = [value, ...others].every(
        (each) => each.kind === 'object' && !each.node.properties.some(isCarried),
      );
      return carriesNothing ? [] : [options];
    });
    return perTransport.toSorted((a, b) => b.length - a.length)[0] ?? [];
  }
}
