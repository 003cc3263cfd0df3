# A scheduler's numbers have no type, since `int-or-string` would refuse 0.15. Nor have those of the status, where
# k8s-carbonrouter left strings. A pattern is the plain spelling, then the others that k8s-carbonrouter reads, blank too.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: trafficschedules.scheduling.carbonrouter.io}
spec:
  group: scheduling.carbonrouter.io
  scope: Namespaced
  names:
    kind: TrafficSchedule
    plural: trafficschedules
    singular: trafficschedule
    shortNames: [ts]
    categories: [lowtide]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - {name: Policy, type: string, jsonPath: .status.activePolicy}
        - {name: Carbon, type: number, jsonPath: .status.carbonForecastNow}
        - {name: Balance, type: number, jsonPath: .status.creditBalance}
        - {name: Throttle, type: number, jsonPath: .status.processingThrottle}
        - {name: Valid until, type: string, jsonPath: .status.validUntil, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              nullable: true  # a `spec:` with nothing under it
              properties:
                services:
                  type: array
                  description: The labelled Services that it governs. By default, all in its namespace.
                  items: {type: string}
                useIstio:
                  type: boolean
                  description: False routes by a Service for each flavour, even where Istio is installed.
                scheduler:
                  type: object
                  description: Each number may also be written as a string.
                  properties:
                    policy:
                      type: string
                      enum: [p100, credit-greedy, forecast-aware, forecast-aware-global, round-robin, random, '']
                    targetError:
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: &share '^(0?\.[0-9]+|0|1(\.0+)?)$|^\s*(\+?(0*\.[0-9]+|0+\.?|0*1(\.0*)?|[0-9.]+[eE][-+]?[0-9]+))?\s*$'
                      minimum: 0
                      maximum: 1
                      description: 'The mean error allowed: 0.15.'
                    creditMin:
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: '^(-[0-9]*\.?[0-9]+|0(\.0+)?)$|^\s*(-([0-9]+\.?[0-9]*|\.[0-9]+|[0-9.]+[eE][-+]?[0-9]+)|\+?[0.]+)?\s*$'
                      maximum: 0
                      description: 'The ledger''s floor: -1.'
                    creditMax:
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: &amount '^[0-9]*\.?[0-9]+$|^\s*(\+?([0-9]+\.?[0-9]*|\.[0-9]+|[0-9.]+[eE][-+]?[0-9]+))?\s*$'
                      minimum: 0
                      description: 'The most surplus kept: 1.'
                    creditWindow:
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: *amount
                      minimum: 0
                      description: 'In seconds: 28800.'
                    creditSensitivity:
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: *amount
                      minimum: 0
                      description: By default 0.33.
                    validFor:
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: *amount
                      minimum: 0
                      description: 'In seconds: 60.'
                    carbonTarget: {type: string, description: 'national, region:N, postcode:X or any zone.'}
                    carbonCacheTTL:
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: *amount
                      description: Accepted, and not used.
                    throttleMin:
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: *share
                      minimum: 0
                      maximum: 1
                      description: By default 0.05.
                    throttleIntensityFloor:
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: &level '^([0-9]*\.?[0-9]+|[pP][0-9]{1,3})$|^\s*(\+?([0-9]+\.?[0-9]*|\.[0-9]+|[0-9.]+[eE][-+]?[0-9]+))?\s*$'
                      minimum: 0
                      description: 'In g/kWh, or a percentile such as p20: 150.'
                    throttleIntensityCeiling:
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: *level
                      minimum: 0
                      description: 'Likewise: 350.'
                    maxQueueSeconds:
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: *amount
                      minimum: 0
                      description: 'A wait that lifts the throttle: 5.'
                    evaluator: {type: string, description: 'Accepted, and not used.'}
                    discoveryInterval:
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: *amount
                      description: Accepted, and not used.
                    carbonTimeout:
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: *amount
                      description: Accepted, and not used.
                router: &component
                  type: object
                  properties:
                    autoscaling: &autoscaling
                      type: object
                      x-kubernetes-validations:
                        - rule: '!has(self.maxReplicaCount) || self.minReplicaCount <= self.maxReplicaCount'
                          message: minReplicaCount is above maxReplicaCount
                      properties:
                        minReplicaCount: {type: integer, minimum: 0, maximum: 10000, default: 1}
                        maxReplicaCount: {type: integer, minimum: 0, maximum: 10000, description: By default 10.}
                        cooldownPeriod: {type: integer, minimum: 0, description: 'In seconds: 300.'}
                        cpuUtilization: {type: integer, minimum: 0, description: 'In percent of the request: 70.'}
                        queueLength: {type: integer, minimum: 1, description: 'Waiting calls for each replica: 20.'}
                        requestsPerSecond:
                          type: integer
                          minimum: 1
                          description: 'For each replica: 500, and 50 for a target.'
                    resources:
                      type: object
                      properties:
                        requests: &quantities
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            pattern: '^[0-9]*\.?[0-9]+([mkMGT]|[KMGT]i)?$|^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9.]+)?$'
                        limits: *quantities
                        claims:
                          type: array
                          description: Accepted, and not used.
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys: [name]
                          items:
                            type: object
                            required: [name]
                            properties:
                              name: {type: string}
                              request: {type: string}
                    debug: {type: boolean, description: Log at the level debug.}
                consumer: *component
                target:
                  type: object
                  properties:
                    autoscaling: *autoscaling
            status:
              type: object
              properties:
                flavours:
                  type: array
                  items:
                    type: object
                    properties:
                      precision: {type: integer}
                      weight: {type: integer}
                      emissions: &number {x-kubernetes-preserve-unknown-fields: true}
                activePolicy: {type: string}
                validUntil: {type: string, format: date-time}
                creditBalance: *number
                creditTarget: *number
                creditMin: *number
                creditMax: *number
                creditVelocity: *number
                processingThrottle: *number
                carbonCeilings:
                  type: object
                  additionalProperties: {type: integer}
                  description: What the engine asked for.
                effectiveReplicaCeilings:
                  type: object
                  additionalProperties: {type: integer}
                  description: What is in force.
                carbonForecastNow: *number
                carbonForecastNext: *number
                routingEvaluator: {type: string}
                warnings:
                  type: array
                  description: The decision engine's doubts, and each field that has no effect.
                  items: {type: string}
                carbonIndex: {type: string, description: &theirs Only k8s-carbonrouter writes it.}
                diagnostics:
                  type: object
                  description: *theirs
                  additionalProperties: {type: string}
                forecastSchedule:
                  type: array
                  description: *theirs
                  items: {type: object, additionalProperties: {type: string}}
                services:
                  type: array
                  items:
                    type: object
                    description: The same fields, for each Service.
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      name: {type: string}
                lift:
                  type: object
                  properties:
                    asked: {type: string}
                    until: {type: string, format: date-time}
                observedGeneration: {type: integer}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status:
                        type: string
                        enum: ['True', 'False', Unknown]
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer}
                      lastTransitionTime: {type: string, format: date-time}
