/** The method that each of SDK 1's request and notification schemas stands for. Tasks have none in SDK 2. */
export const METHODS = new Map(
  Object.entries({
    CallToolRequestSchema: 'tools/call',
    CompleteRequestSchema: 'completion/complete',
    CreateMessageRequestSchema: 'sampling/createMessage',
    ElicitRequestSchema: 'elicitation/create',
    GetPromptRequestSchema: 'prompts/get',
    InitializeRequestSchema: 'initialize',
    ListPromptsRequestSchema: 'prompts/list',
    ListResourceTemplatesRequestSchema: 'resources/templates/list',
    ListResourcesRequestSchema: 'resources/list',
    ListRootsRequestSchema: 'roots/list',
    ListToolsRequestSchema: 'tools/list',
    PingRequestSchema: 'ping',
    ReadResourceRequestSchema: 'resources/read',
    SetLevelRequestSchema: 'logging/setLevel',
    SubscribeRequestSchema: 'resources/subscribe',
    UnsubscribeRequestSchema: 'resources/unsubscribe',
    CancelledNotificationSchema: 'notifications/cancelled',
    ElicitationCompleteNotificationSchema: 'notifications/elicitation/complete',
    InitializedNotificationSchema: 'notifications/initialized',
    LoggingMessageNotificationSchema: 'notifications/message',
    ProgressNotificationSchema: 'notifications/progress',
    PromptListChangedNotificationSchema: 'notifications/prompts/list_changed',
    ResourceListChangedNotificationSchema: 'notifications/resources/list_changed',
    ResourceUpdatedNotificationSchema: 'notifications/resources/updated',
    RootsListChangedNotificationSchema: 'notifications/roots/list_changed',
    ToolListChangedNotificationSchema: 'notifications/tools/list_changed',
  }),
);

const SPECIFIED = new Set(METHODS.values());

export function isSpecMethod(method: string): boolean {
  return SPECIFIED.has(method);
}
