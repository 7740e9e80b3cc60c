# Hit rate and 95% interval (compose): 6/6, 100%, 61-100%.
# Also shows vanished-task on core: leader lacks *(*EventPublisher).StartService*
version: 1
description: 'Shrunk from hunt-yunikorn. Shows leak on core: events.(*EventSystemImpl).StartServiceWithPublisher.func2
  created by events.(*EventSystemImpl).StartServiceWithPublisher, parked in events.(*EventSystemImpl).StartServiceWithPublisher.func2'
target: yunikorn
steps:
  - sleep: 300ms
  - do: {optional: true, draw: 521596, operation: restart-services}
  - sleep: 600ms
  - do: {optional: true, draw: 554642, operation: restart-services}
  - sleep: 600ms
  - do: {optional: true, draw: 451001, operation: restart-services}
  - sleep: 300ms
  - do: {optional: true, draw: 483958, operation: restart-services}
  - sleep: 300ms
  - do: {optional: true, draw: 301483, operation: restart-services}
