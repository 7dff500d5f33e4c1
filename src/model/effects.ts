// What code does, with rows for the SDK and for our own support modules.
import { Effects } from '../analysis/effects/summaries.js';
import type { Summary } from '../analysis/effects/summary.js';
import { type Call, calleeOf } from '../analysis/library/call-row.js';
import type { Library } from '../analysis/library/row.js';
import type { Model } from './model.js';
import { isSdk } from './sdk.js';

const SDK: Library = {
  modules: 'sdk',
  data: 'Request.* {Context,Http}.sessionId.* Context.mcpReq.{_meta,envelope}.* Context{,.http}.authInfo.{token,scopes,clientId}.*',
  rows: [
    ['logs returns(primitive)', '*.sendLoggingMessage Context.mcpReq.log'],
    [
      'appends(this) keeps(arguments) calls(later) gives(data) returns(new)',
      '*Server()*.{register*,tool,prompt,resource,set{Request,Notification}Handler}',
    ],
    ['writes changes(this) returns(primitive)', '*Server().*().{enable,disable,update,remove}'],
    ['removes(this) returns(primitive)', '*Server()*.remove{Request,Notification}Handler'],
    [
      'writes returns(data)',
      `{*Server(),Context}*.{elicitInput,createMessage,requestSampling,listRoots,request,ping,notification,notify,send*}`,
    ],
    ['pure returns(data)', '*Server()*.{getClient{Capabilities,Version},getNegotiatedProtocolVersion,isConnected}'],
    ['reads returns(data)', 'Client().{list*,readResource,getPrompt,complete,ping}'],
    ['pure returns(data)', 'Client().get{ServerCapabilities,ServerVersion,Instructions}'],
    ['writes returns(data)', 'Context.taskStore.*'],
    // The other server may keep state for this connection.
    ['writes changes(this) returns(data)', 'Client().{callTool,request}'],
    ['changes(this) keeps(0) returns(primitive)', '*Server()*.connect'],
    ['writes changes(this) returns(primitive)', '*Server{,Transport}()*.{close,handleRequest,handlePostMessage}'],
    [
      'pure returns(primitive)',
      'isInitializeRequest isInputRequiredResult isJSONRPC* *.signal.throwIfAborted *.headers.{get,has}',
    ],
    ['pure returns(new)', '*Server()*.createElicitationCompletionNotifier'],
    ['writes returns(primitive)', '*Server()*.createElicitationCompletionNotifier()'],
    ['pure returns(copy,0)', '*Schema.parse'],
    ['pure returns(new,0)', '*Schema.safeParse'],
    ['keeps(rest) calls(later) gives(data) returns(primitive)', '*.signal.{add,remove}EventListener'],
    [
      'pure calls(later) gives(data) returns(new,arguments)',
      'McpServer Server Client *Transport *Error ResourceTemplate completable inputRequired{,.*} fromJsonSchema',
    ],
  ],
};

const SUPPORT: Library = {
  modules: 'support',
  rows: [
    ['logs returns(primitive)', 'sendLog sendAtLevel'],
    [
      'writes returns(data)',
      'elicit elicitOrPause sample listRoots ping sendOnRequest notify* {listeners,ownListeners,otherReplicas()}.* {ask,elicit}InTask',
    ],
    ['pure calls(now) gives(data) returns(result)', 'once remember'],
    ['pure returns(primitive)', 'allowReplay holdUnlessReplicated completionNotifier()'],
    ['pure returns(new)', 'completionNotifier urlRequired'],
    ['pure calls(later) gives(data) returns(result)', 'perClientObject'],
    ['pure calls(later) gives(data) returns(new)', 'perClient'],
    ['pure returns(same,1)', 'keyedByClient sessionTable onceOn rememberOn rememberNow'],
    ['pure returns(same,0)', 'handleOr clientKey withExtra asContext untilPause unlessPaused inBranch'],
    [
      'pure returns(data)',
      'sessionKey handshakeOf clientInfo clientCapabilities capabilitiesOf requestInfoOf isModern* currentRequest isProtocolError asSdk1Error',
    ],
    [
      'pure returns(new,arguments)',
      'fromShape fromZod3 unlisted promptArguments toolConfig promptConfig methodOf rpcError toolError redis{Store,Tasks} otherReplicas InMemoryTaskStore NegotiatingClient',
    ],
    [
      'keeps(arguments) calls(later) gives(data) returns(same,0)',
      'enable* with* trackRequests routeMessages shareChanges taskTool keepErrorCodes replayWhereAllowed holdAsks',
    ],
    ['writes returns(data)', 'InMemoryTaskStore().*'],
    ['keeps(arguments) calls(later) gives(data) returns(primitive)', 'on*'],
  ],
};

const APPS: Library = {
  modules: '@modelcontextprotocol/ext-apps/server',
  rows: [['appends(0) keeps(rest) calls(later) gives(data) returns(new)', 'registerApp{Tool,Resource}']],
};

export function effectsOf(model: Model): Effects {
  return model.memo(effectsOf, () => new Effects(model.flow, [SDK, SUPPORT, APPS]));
}

/** A call of our support modules or of the SDK, but not to another server. */
export function isOurs({ flow }: Pick<Model, 'flow'>, call: Call): boolean {
  const callees = flow.values(calleeOf(call));
  return (
    callees.length > 0 &&
    callees.every(
      (each) => each.kind === 'external' && /^(?:sdk|support)$/.test(each.module) && !each.path.startsWith('Client()'),
    )
  );
}

/** Whether some code calls another MCP server. */
export function isGateway({ flow }: Model, { calls }: Summary): boolean {
  return calls.some(({ node }) => isSdk(flow, calleeOf(node), /^Client\(\)\./));
}
